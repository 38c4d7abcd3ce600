# Expands a run-length encoded column, one thread a run.
source: run_length_decode.ptx
params: {runs: 500000}
buffers:
  values: {type: i32, count: runs, init: {uniform: [0, 1000]}}
  offsets: {type: i32, count: runs + 1, init: {formula: "i * 9 + ((((i) * 48271 + 87109) % 2147483647) * (((i) * 48271 + 87109) % 2147483647) % 2147483629 / 7) % 9"}}
  out: {type: i32, count: 9 * runs + 9}
launches:
  - kernel: run_length_decode
    grid: cdiv(runs, 256)
    block: 256
    args: [values, offsets, out, runs]
