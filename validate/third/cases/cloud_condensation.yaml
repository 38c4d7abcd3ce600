# Weather model: saturation adjustment by Newton's method, then warm rain, in double precision.
source: cloud_condensation.ptx
params: {n: 200 * 200 * 50}
buffers:
  t: {type: f64, count: n, init: {uniform: [270, 295]}}
  v: {type: f64, count: n, init: {uniform: [0.002, 0.012]}}
  c: {type: f64, count: n, init: {uniform: [0, 0.001]}}
  r: {type: f64, count: n, init: {uniform: [1e-05, 0.001]}}
  p: {type: f64, count: n, init: {uniform: [70000, 100000]}}
launches:
  - kernel: cloud_condensation
    grid: "cdiv(n, 128)"
    block: 128
    args: [t, v, c, r, p, n, {f64: 10}]
