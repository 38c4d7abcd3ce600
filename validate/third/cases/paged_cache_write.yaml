# Stores the keys and values of new tokens in a paged attention cache, with 16 tokens a page.
source: paged_cache_write.ptx
params: {tokens: 1024, heads: 8, dim: 128, slots_n: 32768}
buffers:
  key: {type: f16, count: tokens * heads * dim, init: {normal: [0, 1]}}
  value: {type: f16, count: tokens * heads * dim, init: {normal: [0, 1]}}
  key_cache: {type: f16, count: slots_n * heads * dim}
  value_cache: {type: f16, count: slots_n * heads * dim}
  slots: {type: i32, count: slots_n, init: permutation}
launches:
  - kernel: paged_cache_write
    grid: tokens
    block: 512
    args: [key, value, key_cache, value_cache, slots, heads, dim]
