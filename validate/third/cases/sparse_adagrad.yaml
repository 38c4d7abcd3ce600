# Adagrad on the rows of an embedding table that a batch touched, with the rows already made unique.
source: sparse_adagrad.ptx
params: {rows: 1000000, n: 100000, w: 48}
buffers:
  table: {type: f32, count: rows * w, init: {normal: [0, 1]}}
  moments: {type: f32, count: rows * w, init: {uniform: [0.1, 1]}}
  ids: {type: i32, count: rows, init: permutation}
  grad: {type: f32, count: n * w, init: {normal: [0, 1]}}
launches:
  - kernel: sparse_adagrad
    grid: n / 8
    block: [32, 8]
    args: [table, moments, ids, grad, n, w, {f32: 0.01}]
