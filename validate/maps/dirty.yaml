# What L2 keeps of 16 Ki to 512 Ki lines that are written: a word of each, a word of each sector, a sector, then a word by a reduction.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 16 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: strides
    repeat: 24
    index: i
    grid: "(16 << i % 6) * (i / 6 == 1 ? 4 : i / 6 == 2 ? 8 : 1)"
    block: "256"
    args: [data, out, "i / 6 == 2 ? 3 : 0", "i / 6 == 1 ? 8 : 32", "i < 18 ? 1 : 3"]
