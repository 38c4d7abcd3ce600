# Four passes over 16 to 64 MiB; read, written, then updated.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 16 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: passes
    repeat: 27
    index: i
    grid: "4 * 384 * (i % 9) + 4096"
    block: "256"
    args: [data, out, "384 * (i % 9) + 1024", "i / 9"]
