# Lays one 8-bit RGBA image over another.
source: alpha_composite.ptx
params: {n: 3840 * 2160}
buffers:
  top: {type: u8, count: 4 * n, init: {uniform: [0, 256]}}
  bottom: {type: u8, count: 4 * n, init: {uniform: [0, 256]}}
  out: {type: u8, count: 4 * n}
launches:
  - kernel: alpha_composite
    grid: n / 256
    block: 256
    args: [top, bottom, out, n]
