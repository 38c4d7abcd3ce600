# A Kalman filter and backward smoother for each track, with the filtered states kept in local arrays.
source: track_smoother.ptx
params: {n: 100000}
buffers:
  hits: {type: f32, count: 32 * n, init: {normal: [0, 1]}}
  lengths: {type: i32, count: n, init: {uniform: [10, 33]}}
  out: {type: f32, count: 32 * n}
launches:
  - kernel: track_smoother
    grid: "cdiv(n, 128)"
    block: 128
    args: [hits, lengths, out, n, {f32: 0.25}, {f32: 0.01}]
