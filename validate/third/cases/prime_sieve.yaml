# Crosses out the multiples of one candidate divisor per block in a segment of a byte sieve.
source: prime_sieve.ptx
params: {n: 8388608, count: 1536}
buffers:
  d: {type: i32, count: count, init: {formula: "1001 + i / 2 * 6 + i % 2 * 2"}}
  c: {type: u8, count: n, init: zeros}
launches:
  - kernel: prime_sieve
    grid: count
    block: 128
    args: [d, c, 1000000000, n]
