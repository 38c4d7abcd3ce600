# Applies a controlled rotation to one qubit of a state vector, in place.
source: qubit_rotation.ptx
params: {qubits: 23}
buffers:
  s: {type: f64, count: 2 << qubits, init: {normal: [0, 0.00025]}}
launches:
  - kernel: qubit_rotation
    grid: (1 << qubits) / 512
    block: 256
    args: [s, 11, 2, {f64: 0.8}, {f64: 0.6}]
