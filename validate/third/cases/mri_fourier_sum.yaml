# A direct non-uniform Fourier sum from k-space samples to voxels, as in MRI reconstruction.
source: mri_fourier_sum.ptx
params: {n: 110592, m: 128}
buffers:
  samples: {type: f32, count: 4 * m, init: {uniform: [-24, 24]}}
  voxels: {type: f32, count: 4 * n, init: {uniform: [-0.5, 0.5]}}
  image: {type: f32, count: 2 * n}
launches:
  - kernel: mri_fourier_sum
    grid: n / 256
    block: 256
    args: [samples, voxels, image, n, m]
