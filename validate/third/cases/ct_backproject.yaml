# Parallel-beam CT backprojection with linear interpolation between detector bins.
source: ct_backproject.ptx
params: {n: 512, views: 64, bins: 768}
buffers:
  s: {type: f32, count: views * bins, init: {uniform: [0, 1]}}
  image: {type: f32, count: n * n}
launches:
  - kernel: ct_backproject
    grid: [n / 16, n / 16]
    block: [16, 16]
    args: [s, image, n, views, bins]
