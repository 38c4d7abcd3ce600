# Solves a small dense system in each thread, by Gaussian elimination with partial pivoting.
source: pivoted_solve.ptx
params: {n: 20480, order: 9}
buffers:
  systems: {type: f64, count: n * order * (order + 1), init: {uniform: [-1, 1]}}
  solutions: {type: f64, count: n * order}
launches:
  - kernel: pivoted_solve
    grid: n / 128
    block: 128
    args: [systems, solutions, n, order]
