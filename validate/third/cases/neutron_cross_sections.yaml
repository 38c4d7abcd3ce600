# Monte Carlo transport: the cross sections of a material at a particle's energy, from hashed nuclide tables.
source: neutron_cross_sections.ptx
params: {n: 131072, bins: 4000, points: 12000}
buffers:
  e: {type: f64, count: n, init: {uniform: [0, points - 1]}}
  mat: {type: i32, count: n, init: {uniform: [0, 12]}}
  counts: {type: i32, count: 12, init: {values: [34, 5, 4, 4, 27, 21, 21, 21, 21, 21, 9, 9]}}
  nuc: {type: i32, count: 408, init: {uniform: [0, 68]}}
  dens: {type: f64, count: 408, init: {uniform: [0, 1]}}
  hash: {type: i32, count: 68 * bins, init: {formula: "i % bins * 3"}}
  table: {type: f64, count: 68 * points * 6, init: {formula: "i % 6 ? 1 + ((((i) * 48271 + 87109) % 2147483647) * (((i) * 48271 + 87109) % 2147483647) % 2147483629 / 7) % 100 : i / 6 % points"}}
  out: {type: f64, count: 3 * n}
launches:
  - kernel: neutron_cross_sections
    grid: n / 256
    block: 256
    args: [e, mat, counts, nuc, dens, hash, table, out, n, bins, points]
