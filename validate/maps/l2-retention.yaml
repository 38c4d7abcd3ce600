# A table of 4 to 20 MiB beside a stream of 80 MiB: of reads, of writes, of each with evict_first, and of reads with the table evict_last.
source: generated/maps.ptx
buffers:
  table: {type: f32, count: 5 << 20}
  stream: {type: f32, count: 20 << 20}
  out: {type: f32, count: 1}
launches:
  - kernel: beside_stream
    repeat: 25
    index: i
    grid: "10240"
    block: "256"
    args: [table, stream, out, "512 * (1 + i % 5)", "i / 5"]
