# One read of 512 B to 4 MiB: the busiest slice and channel show how addresses are dealt.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 1 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: strides
    repeat: 14
    index: i
    grid: "i < 4 ? 1 : 1 << i - 3"
    block: "i < 3 ? 32 << i : 256"
    args: [data, out, 0, 1, 0]
