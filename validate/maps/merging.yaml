# Pairs of SMs read a line 0 to 1,024 cycles apart, from L2 and then from HBM. Then 4 to 16 SMs together, from each.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 1 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: share_late
    repeat: 16
    index: i
    grid: "128"
    block: "32"
    args: [data, out, 2, "i % 8 ? 8 << i % 8 : 0", "i < 8 ? 2 : 128"]
  - kernel: share_late
    repeat: 6
    index: i
    grid: "128"
    block: "32"
    args: [data, out, "4 << i % 3", 0, "i < 3 ? 2 : 128"]
