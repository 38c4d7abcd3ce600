# The mean and inverse deviation of each channel group of NHWC half-precision images, one block a group.
source: group_norm_stats.ptx
params: {batch: 16, pixels: 4096, channels: 320}
buffers:
  x: {type: f16, count: batch * pixels * channels, init: {normal: [0, 1]}}
  stats: {type: f32, count: 64 * batch}
launches:
  - kernel: group_norm_stats
    grid: [32, batch]
    block: 512
    args: [x, stats, pixels, channels, channels / 32]
