# Blocked Floyd-Warshall: the third phase of a round, which updates the tiles off the pivot's row and column.
source: all_pairs_paths.ptx
params: {n: 3072}
buffers:
  d: {type: i32, count: n * n, init: {uniform: [1, 10000]}}
launches:
  - kernel: all_pairs_paths
    grid: [n / 32, n / 32]
    block: [32, 32]
    args: [d, n, 17]
