# Counts the matches in each packet by running a table-driven automaton over its bytes.
source: pattern_automaton.ptx
params: {n: 65536, length: 64, states: 4096}
buffers:
  p: {type: u8, count: n * length, init: {uniform: [32, 127]}}
  next: {type: u16, count: states * 256, init: {zipf: [states, 1.1]}}
  accepts: {type: u8, count: states, init: {formula: "i % 50 == 49"}}
  out: {type: i32, count: n}
launches:
  - kernel: pattern_automaton
    grid: n / 128
    block: 128
    args: [p, next, accepts, out, n, length]
