# Decodes a Parquet column: bit-packed indices into a dictionary of 64-bit values.
source: dictionary_unpack.ptx
params: {n: 8000000, bits: 17}
buffers:
  packed: {type: u32, count: n * bits / 32 + 2, init: {uniform: [0, 4294967295]}}
  dict: {type: i64, count: 1 << bits, init: {uniform: [0, 1000000000]}}
  out: {type: i64, count: n}
launches:
  - kernel: dictionary_unpack
    grid: 2112
    block: 256
    args: [packed, dict, out, n, bits]
