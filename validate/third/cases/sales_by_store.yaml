# A SQL aggregate with a small key range: sum, count and maximum for each store, first in shared memory.
source: sales_by_store.ptx
params: {n: 12000000}
buffers:
  store: {type: i16, count: n, init: {zipf: [1000, 0.5]}}
  cents: {type: i32, count: n, init: {uniform: [50, 20000]}}
  valid: {type: u32, count: n / 32, init: {formula: "4294967295 - (1 << ((((i) * 48271 + 87109) % 2147483647) * (((i) * 48271 + 87109) % 2147483647) % 2147483629 / 7) % 32)"}}
  sums: {type: u64, count: 1000, init: zeros}
  counts: {type: u32, count: 1000, init: zeros}
  maxima: {type: i32, count: 1000, init: zeros}
launches:
  - kernel: sales_by_store
    grid: 528
    block: 512
    args: [store, cents, valid, sums, counts, maxima, n]
