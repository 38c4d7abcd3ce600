# Penalises, in place, the logits of the tokens that each sequence has already produced.
source: repetition_penalty.ptx
params: {b: 512, v: 32000, length: 4096}
buffers:
  o: {type: f16, count: b * v, init: {normal: [0, 1]}}
  l: {type: f16, count: b * v}
  h: {type: i32, count: b * length, init: {zipf: [v, 0.9]}}
launches:
  - kernel: repetition_penalty
    grid: b
    block: 256
    args: [o, l, h, v, length, {f32: 1.2}]
