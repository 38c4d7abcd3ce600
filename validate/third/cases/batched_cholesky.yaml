# Cholesky factors of 32 x 32 matrices in shared memory, one block each; the input is shifted on its diagonal.
source: batched_cholesky.ptx
params: {batch: 1500}
buffers:
  matrices: {type: f32, count: 1024 * batch, init: {uniform: [-1, 1]}}
  factors: {type: f32, count: 1024 * batch}
launches:
  - kernel: batched_cholesky
    grid: batch
    block: [32, 4]
    args: [matrices, factors, {f32: 33}]
