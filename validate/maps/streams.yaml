# HBM against the number and mix of streams: 1 to 16 read with 0, 1 or 4 written, 128 MiB in all; then 1 to 8 updated in place.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 33 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: streams
    repeat: 15
    index: i
    grid: "32768 / ((1 << i % 5) + i / 5 * (i / 5))"
    block: "256"
    args: [data, out, "32768 / ((1 << i % 5) + i / 5 * (i / 5)) * 256", "1 << i % 5", "i / 5 * (i / 5)", "1 << i % 5"]
  - kernel: streams
    repeat: 4
    index: i
    grid: "16384 >> i"
    block: "256"
    args: [data, out, "(16384 >> i) * 256", "1 << i", "1 << i", 0]
