# Builds a linked list of particles for each grid cell by exchanging the list heads.
source: cell_lists.ptx
params: {n: 2097152, side: 80}
buffers:
  p: {type: f32, count: 4 * n, init: {uniform: [0, 1]}}
  head: {type: i32, count: side * side * side, init: {constant: -1}}
  next: {type: i32, count: n}
launches:
  - kernel: cell_lists
    grid: n / 256
    block: 256
    args: [p, head, next, n, side]
