# The largest fall from a running peak in each series of log returns, by two warp scans.
source: max_drawdown.ptx
params: {series: 12000, days: 1260}
buffers:
  returns: {type: f32, count: series * days, init: {normal: [0, 0.01]}}
  drawdown: {type: f32, count: series}
launches:
  - kernel: max_drawdown
    grid: cdiv(series, 4)
    block: 128
    args: [returns, drawdown, series, days]
