# A Poseidon-style permutation of sixteen elements of the BabyBear field, as proof systems hash their traces.
source: field_hash_rounds.ptx
params: {n: 131072}
buffers:
  trace: {type: u32, count: 16 * n, init: {uniform: [0, 2013265921]}}
  out: {type: u32, count: 8 * n}
symbols:
  constants: {type: u32, init: {uniform: [0, 2013265921]}}
launches:
  - kernel: field_hash_rounds
    grid: n / 256
    block: 256
    args: [trace, out, n]
