# A 3 x 3 median filter over the slices of a 16-bit scan.
source: median_despeckle.ptx
params: {w: 512, slices: 48}
buffers:
  in: {type: u16, count: w * w * slices, init: {uniform: [0, 4096]}}
  out: {type: u16, count: w * w * slices}
launches:
  - kernel: median_despeckle
    grid: [w / 16, w / 16, slices]
    block: [16, 16]
    args: [in, out, w, w]
