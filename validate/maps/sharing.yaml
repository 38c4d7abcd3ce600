# 1 to 128 blocks read the same lines from L2: neighbours together, neighbours a round apart, then every 2nd to 64th in pairs.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 2 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: share
    repeat: 16
    index: i
    grid: "128"
    block: "1024"
    args: [data, out, 48, "1 << i % 8", 1, "i / 8"]
  - kernel: share
    repeat: 6
    index: i
    grid: "128"
    block: "1024"
    args: [data, out, 48, 2, "2 << i", 0]
