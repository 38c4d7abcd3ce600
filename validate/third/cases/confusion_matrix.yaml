# The confusion matrix of a segmentation, counted in shared memory and then merged.
source: confusion_matrix.ptx
params: {n: 6291456}
buffers:
  t: {type: u8, count: n, init: {zipf: [22, 1.5]}}
  p: {type: u8, count: n, init: {zipf: [21, 1.5]}}
  m: {type: u64, count: 441, init: zeros}
launches:
  - kernel: confusion_matrix
    grid: 1024
    block: 256
    args: [t, p, m, n]
