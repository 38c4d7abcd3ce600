# Two stores to the same 1 to 32 lines, by 1, 4 and 16 warps an SM; then to other sectors; then by two warps.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 4 << 20}
launches:
  - kernel: combine
    repeat: 27
    index: i
    grid: "32"
    block: "32 << i / 9 * 2"
    args: [data, "i % 9 < 4 ? 1 << i % 9 : i % 9 * 4 - 4 + i % 9 / 8 * 4", 1, 0]
  - kernel: combine
    repeat: 6
    index: i
    grid: "32"
    block: "32 << i / 3 * 4"
    args: [data, "i % 3 ? 4 + i % 3 / 2 * 8 : 1", 8, 0]
  - kernel: combine
    repeat: 6
    index: i
    grid: "32"
    block: "64 << i / 3 * 3"
    args: [data, "i % 3 ? 4 + i % 3 / 2 * 8 : 1", 1, 1]
