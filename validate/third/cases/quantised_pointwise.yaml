# An int8 pointwise convolution with dp4a, requantised with a bias and a ReLU.
source: quantised_pointwise.ptx
params: {p: 32 * 28 * 28, k: 256, c: 256}
buffers:
  x: {type: i8, count: p * k, init: {uniform: [0, 128]}}
  w: {type: i8, count: c * k, init: {uniform: [-127, 128]}}
  bias: {type: i32, count: c, init: {uniform: [-999, 999]}}
  scale: {type: f32, count: c, init: {uniform: [0.0002, 0.001]}}
  y: {type: i8, count: p * c}
launches:
  - kernel: quantised_pointwise
    grid: [p / 64, c / 64]
    block: [16, 16]
    args: [x, w, bias, scale, y, k / 4, c]
