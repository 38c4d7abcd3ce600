# Position-based cloth: one colour of distance constraints moves its pairs of particles in place.
source: cloth_constraints.ptx
params: {cloths: 512, n: cloths * 2048}
buffers:
  p: {type: f32, count: n * 8, init: {uniform: [0.1, 1]}}
  pairs: {type: i32, count: n * 2, init: {formula: "i / 4096 * 4096 + (i * 1237 + i * i * 2 + i / 4096 * 77) % 4096"}}
  rest: {type: f32, count: n, init: {uniform: [0.3, 0.6]}}
  lambda: {type: f32, count: n, init: zeros}
launches:
  - kernel: cloth_constraints
    grid: n / 256
    block: 256
    args: [p, pairs, rest, lambda, n, {f32: 0.01}]
