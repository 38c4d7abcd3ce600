# Two stores to the same sectors: of 1 to 32 lines at once; of one line 16 to 4,096 cycles apart; to other sectors; with a read between.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 8 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: combine
    repeat: 10
    index: i
    grid: "132"
    block: "32"
    args: [data, out, "i < 4 ? 1 + i : i < 7 ? 2 * i - 2 : 4 * (i - 4) + i / 9 * 12", 0, 1, 0]
  - kernel: combine
    repeat: 9
    index: i
    grid: "132"
    block: "32"
    args: [data, out, 1, "16 << i", 1, 0]
  - kernel: combine
    repeat: 4
    index: i
    grid: "132"
    block: "32"
    args: [data, out, 1, "i % 2 * 64", "i < 2 ? 8 : 1", "i / 2"]
