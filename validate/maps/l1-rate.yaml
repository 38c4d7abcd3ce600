# Loads of a word that hit, by 64 warps an SM: in whole lines and then a word apart; lanes together, side by side, and 2 and 4 words apart.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 1 << 12}
  out: {type: f32, count: 1}
launches:
  - kernel: hits
    repeat: 8
    index: i
    grid: "264"
    block: "1024"
    args: [data, out, "i < 4 ? 32 : 1", "(1 << i % 4) / 2", 32]
