# Compresses an image to BC1, with end points on the principal axis of each 4 x 4 block.
source: texture_block_compress.ptx
params: {w: 4096}
buffers:
  image: {type: u32, count: w * w, init: {uniform: [0, 4294967295]}}
  out: {type: u32, count: w * w / 8}
launches:
  - kernel: texture_block_compress
    grid: [w / 64, w / 32]
    block: [16, 8]
    args: [image, out, w / 4, w / 4]
