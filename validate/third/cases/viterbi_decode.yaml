# The likeliest path through an 8-state hidden Markov model for each sequence of 64 symbols.
source: viterbi_decode.ptx
params: {n: 12800}
buffers:
  symbols: {type: u8, count: 64 * n, init: {uniform: [0, 20]}}
  transition: {type: f32, count: 64, init: {uniform: [-4, -0.5]}}
  emission: {type: f32, count: 160, init: {uniform: [-5, -1]}}
  path: {type: u8, count: 64 * n}
launches:
  - kernel: viterbi_decode
    grid: n / 64
    block: 64
    args: [symbols, transition, emission, path, n]
