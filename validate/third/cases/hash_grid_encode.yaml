# Multiresolution hash encoding of 3D points: trilinear interpolation of two features at each level.
source: hash_grid_encode.ptx
params: {n: 98304, levels: 8, entries: 1 << 19}
buffers:
  points: {type: f32, count: 3 * n, init: {uniform: [0, 1]}}
  tables: {type: f16, count: 2 * levels * entries, init: {uniform: [-0.1, 0.1]}}
  out: {type: f16, count: 2 * levels * n}
launches:
  - kernel: hash_grid_encode
    grid: [n / 256, levels]
    block: 256
    args: [points, tables, out, n, entries]
