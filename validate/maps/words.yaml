# 1 Mi words at random in 16 KiB to 256 MiB: read, written, updated, reduced, by atomics with results, and updated through L1.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 64 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: words
    repeat: 48
    index: i
    grid: "1024"
    block: "256"
    args: [data, out, 0, 1, 0, "i % 8 < 4 ? 12 + 3 * (i % 8) - (i % 8 == 3) : 18 + i % 8 + (i % 8 == 7)", "i / 8", 0]
