# Advects a level set in three dimensions, with fifth-order WENO upwind derivatives.
source: weno_advection.ptx
params: {m: 160, n: m + 6}
buffers:
  phi: {type: f32, count: n * n * n, init: {normal: [0, 1]}}
  u: {type: f32, count: n * n * n, init: {normal: [1, 0.3]}}
  v: {type: f32, count: n * n * n, init: {normal: [-0.5, 0.3]}}
  w: {type: f32, count: n * n * n, init: {normal: [0.2, 0.2]}}
  next: {type: f32, count: n * n * n}
launches:
  - kernel: weno_advection
    grid: [m / 32, m / 4, m / 2]
    block: [32, 4, 2]
    args: [phi, u, v, w, next, n, {f32: 0.1}]
