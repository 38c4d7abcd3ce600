# Adaptive differential coding of audio to four bits a sample, one thread to a channel.
source: adpcm_encode.ptx
params: {n: 2048, length: 512}
buffers:
  s: {type: i16, count: n * length, init: {uniform: [-6000, 6000]}}
  steps: {type: i32, count: 89, init: {formula: "7 + i + i * i * i * i / 1840"}}
  codes: {type: u8, count: n * length / 2}
launches:
  - kernel: adpcm_encode
    grid: n / 64
    block: 64
    args: [s, steps, codes, n, length]
