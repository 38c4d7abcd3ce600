# One push step of PageRank over a CSR graph, in double precision, one thread a vertex.
source: pagerank_push.ptx
params: {n: 200000}
buffers:
  start: {type: i32, count: n + 1, init: {formula: "i * 10 + ((((i) * 48271 + 87109) % 2147483647) * (((i) * 48271 + 87109) % 2147483647) % 2147483629 / 7) % 10"}}
  target: {type: i32, count: 10 * n + 10, init: {zipf: [200000, 0.6]}}
  rank: {type: f64, count: n, init: {uniform: [1.0e-6, 9.0e-6]}}
  next: {type: f64, count: n, init: zeros}
launches:
  - kernel: pagerank_push
    grid: cdiv(n, 256)
    block: 256
    args: [start, target, rank, next, n]
