# Half a line for each warp, from HBM: neighbours share lines, then do not. They read, copy, then update; with 16 and 64 warps an SM.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 32 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: paced_halves
    repeat: 12
    index: i
    grid: "264 << i % 2 * 2"
    block: "256"
    args: [data, out, 48, "32 << i / 6", "(264 * 256 << i % 2 * 2) << i / 6", "i / 2 % 3 == 0 ? -1 : i / 2 % 3 == 1 ? 32 << 20 : 0"]
