# Scores rows with an ensemble of complete decision trees, one thread a row.
source: forest_predict.ptx
params: {n: 50000, features: 28, trees: 24, depth: 8}
buffers:
  rows: {type: f32, count: n * features, init: {normal: [0, 1]}}
  feature: {type: i32, count: trees << depth, init: {uniform: [0, 28]}}
  threshold: {type: f32, count: trees << depth, init: {normal: [0, 0.6]}}
  leaf: {type: f32, count: trees << depth, init: {normal: [0, 0.1]}}
  score: {type: f32, count: n}
launches:
  - kernel: forest_predict
    grid: cdiv(n, 128)
    block: 128
    args: [rows, feature, threshold, leaf, score, n, features, trees, depth]
