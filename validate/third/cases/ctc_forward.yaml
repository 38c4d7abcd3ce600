# The forward pass of the CTC loss, a block for each utterance.
source: ctc_forward.ptx
params: {b: 32, t: 200, c: 1024}
buffers:
  logp: {type: f32, count: t * b * c, init: {uniform: [-12, -1]}}
  labels: {type: i32, count: b * 64, init: {uniform: [1, c]}}
  frames: {type: i32, count: b, init: {uniform: [130, t + 1]}}
  lengths: {type: i32, count: b, init: {uniform: [25, 64]}}
  alpha: {type: f32, count: b * t * 128}
launches:
  - kernel: ctc_forward
    grid: b
    block: 128
    args: [logp, labels, frames, lengths, alpha, t, c]
