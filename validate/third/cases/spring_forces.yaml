# Adds the force of each spring of a cloth to the particles at its ends, in double precision.
source: spring_forces.ptx
params: {side: 768}
buffers:
  p: {type: f64, count: 3 * side * side, init: {normal: [0, 1]}}
  force: {type: f64, count: 3 * side * side, init: zeros}
launches:
  - kernel: spring_forces
    grid: 2 * side * side / 256
    block: 256
    args: [p, force, side, {f64: 1}, {f64: 50}]
