# Columns with a pitch of a power of two, then not; for 4, 8 and 16 warps an SM; without and with writes.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 17 << 20}
  written: {type: f32, count: 17 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: columns
    repeat: 12
    index: i
    grid: "128 << i % 3"
    block: "128"
    args: [data, written, 24, "(16384 << i % 3) + i / 3 % 2 * 1184", "i / 6 * 4"]
