# Evaluates one postfix expression over the columns of each row, with a stack for each thread.
source: rule_engine.ptx
params: {n: 1500000}
buffers:
  program: {type: i32, count: 30, init: {values: [0, 0, 0, 1, 0, 2, 2, 0, 0, 3, 0, 4, 0, 1, 1, 0, 2, 0, 3, 0, 1, 0, 0, 5, 0, 0, 2, 0, 3, 0]}}
  columns: {type: f32, count: 6 * n, init: {uniform: [0, 2]}}
  result: {type: f32, count: n}
launches:
  - kernel: rule_engine
    grid: cdiv(n, 256)
    block: 256
    args: [program, 15, columns, result, n]
