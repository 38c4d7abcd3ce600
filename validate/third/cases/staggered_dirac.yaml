# Lattice QCD: the staggered Dirac operator on a periodic four-dimensional lattice.
source: staggered_dirac.ptx
params: {n: 24, v: n * n * n * n}
buffers:
  links: {type: f32, count: v * 72, init: {normal: [0, 0.4]}}
  in: {type: f32, count: v * 6, init: {normal: [0, 1]}}
  out: {type: f32, count: v * 6}
launches:
  - kernel: staggered_dirac
    grid: v / 128
    block: 128
    args: [links, in, out, n, {f32: 0.05}]
