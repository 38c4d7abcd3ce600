# All pairwise dot products of the 32 embeddings of each sample, on tensor cores, keeping the lower triangle.
source: feature_interactions.ptx
params: {n: 12288}
buffers:
  x: {type: f16, count: n * 4096, init: {normal: [0, 1]}}
  out: {type: f16, count: n * 496}
launches:
  - kernel: feature_interactions
    grid: n
    block: 128
    args: [x, out]
