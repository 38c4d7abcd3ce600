# A linear layer pruned in 32 x 32 blocks, on tensor cores.
source: pruned_linear.ptx
params: {t: 2048}
buffers:
  starts: {type: i32, count: 129, init: {formula: "i * 20 + i * i % 1009 % 10"}}
  cols: {type: i32, count: 2570, init: {formula: "i % 32 * 4 + ((((i) * 48271 + 87109) % 2147483647) * (((i) * 48271 + 87109) % 2147483647) % 2147483629 / 7) % 4"}}
  blocks: {type: f16, count: 2570 * 1024, init: {normal: [0, 0.02]}}
  x: {type: f16, count: 4096 * t, init: {normal: [0, 1]}}
  y: {type: f32, count: 4096 * t}
launches:
  - kernel: pruned_linear
    grid: [t / 128, 128]
    block: 128
    args: [starts, cols, blocks, x, y, t]
