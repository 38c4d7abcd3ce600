# A 5 x 5 depthwise convolution with ReLU over NHWC half-precision images, two channels a thread.
source: depthwise_conv.ptx
params: {batch: 12, side: 28, channels: 240}
buffers:
  src: {type: f16, count: batch * side * side * channels, init: {normal: [0, 1]}}
  weights: {type: f16, count: 25 * channels, init: {normal: [0, 0.2]}}
  dst: {type: f16, count: batch * side * side * channels}
launches:
  - kernel: depthwise_conv
    grid: ["cdiv(side * side * channels / 2, 256)", batch]
    block: 256
    args: [src, weights, dst, side, channels / 2]
