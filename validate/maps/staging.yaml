# cp.async of rows of 32 to 256 B from L2: dense, padded by 16 B, padded by 32 B, then swizzled.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 8 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: stage
    repeat: 16
    index: i
    grid: "32"
    block: "256"
    args: [data, out, "2 << i % 4", "(32 << i % 4) + (i < 12 ? i / 4 * 16 : 0)", "i / 12"]
