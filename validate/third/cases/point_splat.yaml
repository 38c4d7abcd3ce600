# Renders a point cloud: each pixel keeps the depth and colour of its nearest point.
source: point_splat.ptx
params: {n: 1800000, w: 1920, h: 1080}
buffers:
  xyz: {type: f32, count: 3 * n, init: {normal: [0, 1]}}
  colour: {type: u32, count: n, init: {uniform: [0, 16777216]}}
  frame: {type: u64, count: w * h, init: {formula: "2139095040 << 32"}}
launches:
  - kernel: point_splat
    grid: cdiv(n, 256)
    block: 256
    args: [xyz, colour, frame, n, w, h, {f32: 1200}, {f32: 5}]
