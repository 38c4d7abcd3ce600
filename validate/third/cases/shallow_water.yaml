# One Lax-Friedrichs step of the shallow-water equations.
source: shallow_water.ptx
params: {n: 2000}
buffers:
  h: {type: f32, count: n * n, init: {uniform: [1, 2]}}
  hu: {type: f32, count: n * n, init: {normal: [0, 0.1]}}
  hv: {type: f32, count: n * n, init: {normal: [0, 0.1]}}
  h1: {type: f32, count: n * n}
  hu1: {type: f32, count: n * n}
  hv1: {type: f32, count: n * n}
launches:
  - kernel: shallow_water
    grid: ["cdiv(n, 16)", "cdiv(n, 16)"]
    block: [16, 16]
    args: [h, hu, hv, h1, hu1, hv1, n, {f32: 0.02}]
