# Late-interaction retrieval scores on tensor cores: the sum over 32 query tokens of the best of 64 document tokens.
source: late_interaction.ptx
params: {docs: 5000}
buffers:
  query: {type: f16, count: 32 * 128, init: {normal: [0, 0.09]}}
  documents: {type: f16, count: docs * 64 * 128, init: {normal: [0, 0.09]}}
  scores: {type: f32, count: docs}
launches:
  - kernel: late_interaction
    grid: docs
    block: 128
    args: [query, documents, scores]
