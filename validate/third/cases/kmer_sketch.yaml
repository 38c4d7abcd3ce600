# Counts the canonical 21-mers of sequencing reads in a count-min sketch of two rows.
source: kmer_sketch.ptx
params: {n: 16384, width: 1 << 21}
buffers:
  reads: {type: u8, count: n * 150, init: {uniform: [0, 4]}}
  sketch: {type: u32, count: 2 * width, init: zeros}
launches:
  - kernel: kmer_sketch
    grid: n / 128
    block: 128
    args: [reads, sketch, n, 150, width - 1]
