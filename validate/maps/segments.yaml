# Runs of 4 to 512 threads add to one word. The words are dense, 32 B or 128 B apart; integers, then floats.
source: generated/small.ptx
buffers:
  data: {type: i32, count: 1 << 24}
launches:
  - kernel: segments
    repeat: 48
    index: i
    grid: 8192
    block: 256
    args: [data, 4 << i % 8, "i / 8 % 3 == 0 ? 1 : i / 8 % 3 == 1 ? 8 : 32", i / 24]
