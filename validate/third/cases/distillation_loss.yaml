# The KL divergence between a teacher's and a student's logits, a block for each token.
source: distillation_loss.ptx
params: {n: 768, v: 32000}
buffers:
  t: {type: f16, count: n * v, init: {normal: [0, 3]}}
  s: {type: f16, count: n * v, init: {normal: [0, 3]}}
  loss: {type: f32, count: n}
launches:
  - kernel: distillation_loss
    grid: n
    block: 512
    args: [t, s, loss, v / 2, {f32: 0.5}]
