# Puts each complex signal of a batch into bit-reversed order, in place.
source: bit_reverse_swap.ptx
params: {bits: 17, batch: 24}
buffers:
  x: {type: f32, count: (2 * batch) << bits, init: {normal: [0, 1]}}
launches:
  - kernel: bit_reverse_swap
    grid: [(1 << bits) / 256, batch]
    block: 256
    args: [x, bits]
