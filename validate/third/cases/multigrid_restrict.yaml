# Full-weighting restriction of a 3D grid to one of half its resolution, in double precision.
source: multigrid_restrict.ptx
params: {n: 127}
buffers:
  fine: {type: f64, count: (2 * n + 1) * (2 * n + 1) * (2 * n + 1), init: {normal: [0, 1]}}
  coarse: {type: f64, count: n * n * n}
launches:
  - kernel: multigrid_restrict
    grid: ["cdiv(n, 32)", "cdiv(n, 4)", n]
    block: [32, 4]
    args: [fine, coarse, n]
