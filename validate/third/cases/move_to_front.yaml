# Move-to-front coding of independent chunks of bytes, one thread to a chunk.
source: move_to_front.ptx
params: {n: 8192, length: 48}
buffers:
  in: {type: u8, count: n * length, init: {zipf: [32, 1.3]}}
  out: {type: u8, count: n * length}
launches:
  - kernel: move_to_front
    grid: n / 64
    block: 64
    args: [in, out, n, length]
