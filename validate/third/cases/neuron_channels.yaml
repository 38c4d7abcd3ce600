# Advances Hodgkin-Huxley neurons by several Euler steps.
source: neuron_channels.ptx
params: {n: 262144, steps: 40}
buffers:
  v: {type: f32, count: n, init: {uniform: [-75, -60]}}
  g: {type: f32, count: 4 * n, init: {values: [0.05, 0.6, 0.32, 0]}}
  c: {type: f32, count: n, init: {uniform: [0, 10]}}
launches:
  - kernel: neuron_channels
    grid: n / 256
    block: 256
    args: [v, g, c, n, steps, {f32: 0.01}]
