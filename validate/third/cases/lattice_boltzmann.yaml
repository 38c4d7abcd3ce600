# One pull-and-collide step of a periodic D2Q9 lattice Boltzmann fluid.
source: lattice_boltzmann.ptx
params: {w: 1500, h: 1000}
buffers:
  src: {type: f32, count: 9 * w * h, init: {uniform: [0.09, 0.13]}}
  dst: {type: f32, count: 9 * w * h}
launches:
  - kernel: lattice_boltzmann
    grid: ["cdiv(w, 128)", h]
    block: 128
    args: [src, dst, w, h, {f32: 1.6}]
