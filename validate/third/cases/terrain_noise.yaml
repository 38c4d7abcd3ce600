# A height map from several octaves of hashed gradient noise.
source: terrain_noise.ptx
params: {n: 1024}
buffers:
  height: {type: f32, count: n * n}
launches:
  - kernel: terrain_noise
    grid: [n / 16, n / 16]
    block: [16, 16]
    args: [height, n, 7, {f32: 0.004}]
