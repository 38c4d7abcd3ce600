# Cloud-in-cell deposition of particle charges onto a periodic 3D grid.
source: charge_deposit.ptx
params: {n: 400000, side: 128}
buffers:
  particles: {type: f32, count: 4 * n, init: {uniform: [0, 1]}}
  rho: {type: f32, count: side * side * side, init: zeros}
launches:
  - kernel: charge_deposit
    grid: cdiv(n, 256)
    block: 256
    args: [particles, rho, n, side]
