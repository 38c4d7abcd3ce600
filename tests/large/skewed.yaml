# Blocks whose work or locality depends on data. `turns` and `reach` choose how it varies along the grid.
source: skewed.ptx
params: {blocks: 40000, turns: 0, reach: 0}
buffers:
  table: {type: f32, count: 1 << 26}
  out: {type: f32, count: blocks * 128}
  loops:
    type: i32
    count: blocks
    init:
      formula: >-
        turns == 0 ? 6 : turns == 1 ? (i == blocks / 2 + 11 ? 4000 : 6) : turns == 2 ? 1 + 12 * i / blocks :
        turns == 3 ? (i % 97 == 0 ? 60 : 4) : turns == 4 ? (i / (blocks / 10) == 6 ? 24 : 4) : 1 + i * 7919 % 11
  sectors:
    type: i32
    count: blocks
    init:
      formula: >-
        reach == 0 ? 1 << 23 : reach == 1 ? 1 << 16 : reach == 2 ? (i < blocks / 2 ? 1 << 16 : 1 << 23) :
        (i / (blocks / 8) == 5 ? 1 << 23 : 1 << 16)
launches:
  - {kernel: skewed, grid: blocks, block: 128, args: [table, loops, sectors, out]}
