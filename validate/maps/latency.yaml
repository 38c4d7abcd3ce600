# HBM's latency against load: 2 to 64 warps an SM with 128 B, then 512 B, in flight each.
# They read side by side, copy, then read rows of their own.
source: generated/maps.ptx
buffers:
  data: {type: f32, count: 64 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: paced_words
    repeat: 18
    index: i
    grid: "132 << (i % 6 == 5)"
    block: "64 << min(i % 6, 4)"
    args: [data, out, 48, "i < 12 ? 32 : 2048", "i < 12 ? 132 * 64 << i % 6 : 32", "i / 6 == 1 ? 32 << 20 : 0"]
  - kernel: paced_vectors
    repeat: 18
    index: i
    grid: "132 << (i % 6 == 5)"
    block: "64 << min(i % 6, 4)"
    args: [data, out, 24, "i < 12 ? 32 : 1024", "i < 12 ? 132 * 64 << i % 6 : 32", "i / 6 == 1 ? 8 << 20 : 0"]
