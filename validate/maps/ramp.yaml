# The start and the tail: 1 to 128 MiB read, written, then updated.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 32 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: passes
    repeat: 24
    index: i
    grid: "64 << i % 8"
    block: "256"
    args: [data, out, "64 << i % 8", "i / 8"]
