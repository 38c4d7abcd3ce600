# strata sweep examples/studies/near-data.yaml
# Each of the four points takes about four minutes; --fast cuts that to about one.
title: A training step on eight GPUs, with fused kernels, near-data units and expanders
workload: train-step
steps:
  - {name: plain, machine: a100x8}
  - {name: fused, machine: a100x8, params: {fused: 1}}
  - {name: units, machine: a100x8-ndp}
  - {name: expanders, machine: a100x8-ndpxnet}
style: bars
csv: near-data.csv
plot: near-data.svg
