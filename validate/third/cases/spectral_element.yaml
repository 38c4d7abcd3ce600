# The reference-space gradient on 8 by 8 by 8 spectral elements held in shared memory.
source: spectral_element.ptx
params: {n: 6000}
buffers:
  u: {type: f64, count: 512 * n, init: {normal: [0, 1]}}
  d: {type: f64, count: 64, init: {normal: [0, 1]}}
  r: {type: f64, count: 512 * n}
  s: {type: f64, count: 512 * n}
  t: {type: f64, count: 512 * n}
launches:
  - kernel: spectral_element
    grid: n
    block: [8, 8]
    args: [u, d, r, s, t]
