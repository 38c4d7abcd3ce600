# Prices an Asian option under the Heston model, a thread for each path.
source: heston_paths.ptx
params: {n: 262144}
buffers:
  out: {type: f32, count: n}
launches:
  - kernel: heston_paths
    grid: n / 256
    block: 256
    args: [out, 52, {f32: 0.01923}, {f32: 1.5}, {f32: 0.04}, {f32: 0.3}, {f32: -0.7}, {f32: 1}]
