# The 16 nearest of a set of 3D points to each query, kept in a max-heap for each thread.
source: nearest_heap.ptx
params: {n: 16384, m: 192}
buffers:
  queries: {type: f32, count: 4 * n, init: {uniform: [0, 1]}}
  points: {type: f32, count: 4 * m, init: {uniform: [0, 1]}}
  nearest: {type: i32, count: 16 * n}
launches:
  - kernel: nearest_heap
    grid: n / 128
    block: 128
    args: [queries, points, nearest, n, m]
