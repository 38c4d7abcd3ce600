# Tables of 1 to 64 KiB in constant memory: 1 and 4 random entries for a warp, with 16 warps and then one.
# Then in order, word by word and 64 B at a time.
source: generated/maps.ptx
buffers:
  out: {type: f32, count: 1}
launches:
  - kernel: look_up
    repeat: 21
    index: i
    grid: "132"
    block: "i < 14 ? 512 : 32"
    args: [out, "256 << i % 7", "1 + i / 7 % 2 * 3", 256]
  - kernel: walk_table
    repeat: 16
    index: i
    grid: "132"
    block: "i < 8 ? 512 : 32"
    args: [out, "256 << i % 4 * 2", "i / 4 % 2 ? 16 : 1", 2048]
