# Removes barrel distortion from an RGB frame, with bilinear sampling.
source: lens_undistort.ptx
params: {w: 3840, h: 2160}
buffers:
  in: {type: u8, count: 3 * w * h, init: {uniform: [0, 256]}}
  out: {type: u8, count: 3 * w * h}
launches:
  - kernel: lens_undistort
    grid: [w / 32, h / 8]
    block: [32, 8]
    args: [in, out, w, h, {f32: 2200}, {f32: -0.28}, {f32: 0.07}]
