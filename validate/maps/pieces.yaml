# L2 against the part of a line that a request covers, in 4 MiB: words 4 to 128 B apart, then 32 B in 64 and 128, and 64 B in 128.
# Each is read, written, updated, reduced, taken by atomics, and written after a read.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 1 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: words
    repeat: 36
    index: i
    grid: "i % 6 < 3 ? 8192 >> i % 6 : 1024"
    block: "256"
    args: [data, out, 0, "1 << i % 6", 5, "15 - i % 6", "i < 30 ? i / 6 : 1", "i < 30 ? 0 : 256"]
  - kernel: words
    repeat: 15
    index: i
    grid: "8192"
    block: "256"
    args: [data, out, "3 + (i % 3 == 2)", "i % 3 ? 32 : 16", 2, "i % 3 ? 13 : 14", "i / 3", 0]
