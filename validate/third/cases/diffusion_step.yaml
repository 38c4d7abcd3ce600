# One guided denoising step of a diffusion sampler on half-precision latents.
source: diffusion_step.ptx
params: {n: 6291456}
buffers:
  x: {type: f16, count: 2 * n, init: {normal: [0, 1]}}
  c: {type: f16, count: 2 * n, init: {normal: [0, 1]}}
  u: {type: f16, count: 2 * n, init: {normal: [0, 1]}}
  out: {type: f16, count: 2 * n}
launches:
  - kernel: diffusion_step
    grid: n / 256
    block: 256
    args: [x, c, u, out, n, {f32: 7.5}, {f32: -0.05}]
