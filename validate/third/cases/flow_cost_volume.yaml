# Correlates two feature maps over 5 by 5 displacements, one channel tile at a time.
source: flow_cost_volume.ptx
params: {w: 512, h: 224, c: 32}
buffers:
  a: {type: f32, count: w * h * c, init: {normal: [0, 1]}}
  b: {type: f32, count: w * h * c, init: {normal: [0, 1]}}
  cost: {type: f32, count: w * h * 25}
launches:
  - kernel: flow_cost_volume
    grid: [w / 16, h / 16]
    block: [16, 16]
    args: [a, b, cost, w, h, c]
