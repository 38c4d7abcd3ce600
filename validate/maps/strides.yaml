# HBM against stride: single words 8 B to 1 KiB apart; 32 B and 64 B at 64 B to 512 B. Each is read, written, updated, then reduced.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 256 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: strides
    repeat: 32
    index: i
    grid: "i % 8 < 3 ? 8192 >> i % 8 : 1024"
    block: "256"
    args: [data, out, 0, "2 << i % 8", "i / 8"]
  - kernel: strides
    repeat: 12
    index: i
    grid: "8192"
    block: "256"
    args: [data, out, 3, "16 << i % 4", "i / 4"]
  - kernel: strides
    repeat: 9
    index: i
    grid: "8192"
    block: "256"
    args: [data, out, 4, "32 << i % 3", "i / 3"]
