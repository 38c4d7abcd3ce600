# Counts, for each pair of people, the markers at which they share no allele and both, from bit planes.
source: genotype_kinship.ptx
params: {n: 1024, words: 128}
buffers:
  g: {type: u32, count: n * words * 4, init: {uniform: [0, 4294967295]}}
  counts: {type: i32, count: 2 * n * n}
launches:
  - kernel: genotype_kinship
    grid: [n / 16, n / 16]
    block: [16, 16]
    args: [g, counts, n, words]
