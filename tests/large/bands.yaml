# A band of blocks that are slow, though they do the same work as the others. `kind` chooses why.
source: bands.ptx
params: {blocks: 80000, kind: 0, first: 30000, end: 38000}
buffers:
  data: {type: f32, count: blocks * 1024}
launches:
  - {kernel: bands, grid: blocks, block: 256, registers: 16, args: [data, 0, first, end, kind]}
