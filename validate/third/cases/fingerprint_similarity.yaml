# Tanimoto similarity of a query to each 2048-bit fingerprint, sixteen lanes to a fingerprint.
source: fingerprint_similarity.ptx
params: {n: 400000}
buffers:
  l: {type: u32, count: 64 * n, init: {uniform: [0, 4294967295]}}
  q: {type: u32, count: 64, init: {uniform: [0, 4294967295]}}
  s: {type: f32, count: n}
launches:
  - kernel: fingerprint_similarity
    grid: n / 16
    block: 256
    args: [l, q, s]
