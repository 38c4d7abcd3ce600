# Frames of 32 B to 1 KiB in local memory, indexed alike in a warp and then by lane.
source: generated/maps.ptx
buffers:
  out: {type: f32, count: 1}
launches:
  - kernel: frames
    repeat: 12
    index: i
    grid: "1056"
    block: "256"
    args: [out, "8 << i % 6", "i / 6", "i < 6 ? 64 : 16"]
