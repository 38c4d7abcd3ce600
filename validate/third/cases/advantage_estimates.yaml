# Generalised advantage estimation: a backward discounted scan over time for each environment.
source: advantage_estimates.ptx
params: {n: 32768, steps: 128}
buffers:
  r: {type: f32, count: n * steps, init: {normal: [0, 1]}}
  v: {type: f32, count: n * (steps + 1), init: {normal: [0, 1]}}
  d: {type: u8, count: n * steps, init: {zipf: [2, 6]}}
  a: {type: f32, count: n * steps}
launches:
  - kernel: advantage_estimates
    grid: n / 128
    block: 128
    args: [r, v, d, a, n, steps]
