# The 9 by 7 census signature of each pixel of a grey image, for stereo matching.
source: census_transform.ptx
params: {w: 1920, h: 1080}
buffers:
  image: {type: u8, count: w * h, init: {uniform: [0, 256]}}
  out: {type: u64, count: w * h}
launches:
  - kernel: census_transform
    grid: [w / 32, h / 8]
    block: [32, 8]
    args: [image, out, w, h]
