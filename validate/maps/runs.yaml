# HBM against run length: 64 MiB of 512 in runs of 32 B to 4 KiB; read, written, then updated in place.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 128 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: runs
    repeat: 24
    index: i
    grid: "4096"
    block: "256"
    args: [data, out, "5 + i % 8", 29, "i / 8"]
