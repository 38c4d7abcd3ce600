# Sums price times discount over the rows that pass three filters, as in TPC-H query 6; one total a block.
source: filtered_revenue.ptx
params: {n: 6000000}
buffers:
  date: {type: i32, count: n, init: {uniform: [0, 2526]}}
  discount: {type: f32, count: n, init: {uniform: [0, 0.1]}}
  quantity: {type: i32, count: n, init: {uniform: [1, 51]}}
  price: {type: f64, count: n, init: {uniform: [900, 100000]}}
  totals: {type: f64, count: 1024}
launches:
  - kernel: filtered_revenue
    grid: 1024
    block: 256
    args: [date, discount, quantity, price, totals, n]
