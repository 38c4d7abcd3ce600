# Solves one small 0/1 knapsack problem per thread by dynamic programming.
source: knapsack_batch.ptx
params: {n: 16384, items: 12}
buffers:
  w: {type: i32, count: n * items, init: {uniform: [5, 30]}}
  v: {type: f32, count: n * items, init: {uniform: [1, 10]}}
  r: {type: f32, count: n}
launches:
  - kernel: knapsack_batch
    grid: n / 128
    block: 128
    args: [w, v, r, n, items]
