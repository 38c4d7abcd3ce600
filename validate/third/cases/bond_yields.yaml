# The yield to maturity of each bond, by Newton iteration in double precision.
source: bond_yields.ptx
params: {n: 131072}
buffers:
  p: {type: f64, count: n, init: {uniform: [90, 110]}}
  c: {type: f64, count: n, init: {uniform: [1, 4]}}
  t: {type: i32, count: n, init: {uniform: [2, 31]}}
  y: {type: f64, count: n}
launches:
  - kernel: bond_yields
    grid: n / 128
    block: 128
    args: [p, c, t, y, n]
