# Eight SMs reread tables of 5/8 to 3/2 of what carve-outs of 0, 50 and 100% leave: in order, then at random.
# Then at random beside a stream of loads, of loads past L1, and of stores.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 1 << 20}
  stream: {type: f32, count: 4 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: reread
    repeat: 48
    index: i
    grid: "8"
    block: "512"
    carveout: "i / 8 % 3 * 50"
    args: [data, stream, out, "(i / 8 % 3 ? (i / 8 % 3 == 1 ? 124 : 28) : 248) * (5 + i % 8)", 1024, "i / 24", 0]
  - kernel: reread
    repeat: 18
    index: i
    grid: "8"
    block: "512"
    carveout: "i / 3 % 2 * 100"
    args: [data, stream, out, "(i / 3 % 2 ? 28 : 248) * (2 << i % 3)", 1024, 1, "1 + i / 6"]
