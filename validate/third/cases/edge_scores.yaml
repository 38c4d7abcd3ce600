# The dot product of the 64 features at the two ends of each edge of a graph, 16 lanes an edge.
source: edge_scores.ptx
params: {nodes: 250000, edges: 400000}
buffers:
  src: {type: i32, count: edges, init: {formula: "(i + ((((i / 8) * 48271 + 87109) % 2147483647) * (((i / 8) * 48271 + 87109) % 2147483647) % 2147483629 / 7) % 8) / 8"}}
  dst: {type: i32, count: edges, init: {uniform: [0, 250000]}}
  features: {type: f32, count: 64 * nodes, init: {normal: [0, 1]}}
  score: {type: f32, count: edges}
launches:
  - kernel: edge_scores
    grid: edges / 16
    block: 256
    args: [src, dst, features, score, edges]
