# Four Reed-Solomon parity shards over GF(256), multiplying four packed bytes at a time.
source: erasure_parity.ptx
params: {n: 1048576, shards: 10}
buffers:
  d: {type: u32, count: n * shards, init: {uniform: [0, 4294967295]}}
  c: {type: u8, count: 4 * shards, init: {uniform: [1, 256]}}
  p: {type: u32, count: 4 * n}
launches:
  - kernel: erasure_parity
    grid: n / 256
    block: 256
    args: [d, c, p, n, shards]
