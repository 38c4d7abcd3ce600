# Bilinear demosaicing of a 12-bit RGGB image into 8-bit RGBA.
source: bayer_demosaic.ptx
params: {w: 2592, h: 1944}
buffers:
  raw: {type: u16, count: w * h, init: {uniform: [0, 4096]}}
  rgba: {type: u32, count: w * h}
launches:
  - kernel: bayer_demosaic
    grid: [w / 32, h / 8]
    block: [32, 8]
    args: [raw, rgba, w, h]
