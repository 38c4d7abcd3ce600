/* Every setting of a machine: X(field, key, kinds, unit, default, min, max, help). A default of NEEDED means that a
 * machine of that kind must give it. Cycles are the SM's unless the help says otherwise. */
#pragma once

#include "models/policies/policies.h"
#include "models/settings_system.h"
#include "models/settings_tpu.h"

#define NEEDED (-1)
enum { FOR_GPU = 1, FOR_TPU = 2, FOR_ALL = 3 };

// clang-format off
#define SM_SETTINGS(X) \
    X(arch, "sm.arch", FOR_GPU, COUNT, NEEDED, 70, 200, "Compute capability, such as 80 or 90") \
    X(sm_count, "sm.count", FOR_GPU, COUNT, NEEDED, 1, 2048, "Streaming multiprocessors") \
    X(sm_clock, "sm.clock", FOR_GPU, HERTZ, NEEDED, 1e8, 2e10, "Clock of the SMs") \
    X(mma_clock_share, "sm.mma_clock_share", FOR_GPU, NUMBER, 1, 0.1, 1, \
      "Share of that clock kept by SMs that use mma.sync") \
    X(wgmma_clock_share, "sm.wgmma_clock_share", FOR_GPU, NUMBER, 1, 0.1, 1, \
      "Share of it kept by those that use wgmma") \
    X(sm_groups, "sm.groups", FOR_GPU, COUNT, 8, 1, 256, \
      "GPCs: groups of SMs that share a crossbar port and hold a cluster") \
    X(schedulers, "sm.schedulers", FOR_GPU, COUNT, 4, 1, 8, "Warp schedulers in an SM, which divide its lanes and tensor rate") \
    X(max_warps, "sm.max_warps", FOR_GPU, COUNT, 64, 1, 64, "Resident warps in an SM") \
    X(active_warps, "sm.active_warps", FOR_GPU, COUNT, 64, 1, 64, "Of those, the most that may issue; the others wait for a place") \
    X(fetch_group, "sm.fetch_group", FOR_GPU, COUNT, 16, 1, 64, "Of those, the warps in one group of the two-level scheduler") \
    X(max_blocks, "sm.max_blocks", FOR_GPU, COUNT, 32, 1, 64, "Resident blocks in an SM") \
    X(registers, "registers.count", FOR_GPU, COUNT, 65536, 1024, 1 << 24, "32-bit registers in an SM") \
    X(register_granule, "registers.granule", FOR_GPU, COUNT, 256, 1, 8192, \
      "A warp's registers are allocated this many at a time") \
    X(alu_latency, "registers.latency", FOR_GPU, CYCLES, 4, 1, 200, "From an integer or FP32 result to its use") \
    X(fp32_lanes, "sm.fp32_lanes", FOR_GPU, NUMBER, NEEDED, 1, 4096, "FP32 operations an SM starts each cycle") \
    X(alu_lanes, "sm.int_lanes", FOR_GPU, NUMBER, 64, 1, 4096, "Integer and logic operations an SM starts each cycle") \
    X(imad_lanes, "sm.imad_lanes", FOR_GPU, NUMBER, 64, 1, 4096, "Integer multiplies; they use the FP32 pipe too") \
    X(half_lanes, "sm.half_lanes", FOR_GPU, NUMBER, 128, 1, 4096, "Paired 16-bit operations an SM starts each cycle") \
    X(half_latency, "sm.half_latency", FOR_GPU, CYCLES, 6, 1, 200, "From a 16-bit result to its use") \
    X(fp64_lanes, "sm.fp64_lanes", FOR_GPU, NUMBER, NEEDED, 1, 4096, "FP64 operations an SM starts each cycle") \
    X(fp64_latency, "sm.fp64_latency", FOR_GPU, CYCLES, 8, 1, 200, "From an FP64 result to its use") \
    X(sfu_lanes, "sm.sfu_lanes", FOR_GPU, NUMBER, 16, 1, 4096, \
      "Special functions and conversions an SM starts each cycle") \
    X(sfu_latency, "sm.sfu_latency", FOR_GPU, CYCLES, 18, 1, 200, "From such a result to its use") \
    X(special_latency, "sm.special_latency", FOR_GPU, CYCLES, 25, 1, 1000, \
      "Reading a special register such as the thread index") \
    X(special_interval, "sm.special_interval", FOR_GPU, CYCLES, 8, 0, 1000, \
      "Between one scheduler's reads of special registers or parameters") \
    X(register_read_cycles, "registers.read_cycles", FOR_GPU, CYCLES, 1, 0, 16, \
      "A read of one of a scheduler's two banks; 0 for no bank conflicts") \
    X(register_window, "registers.read_window", FOR_GPU, CYCLES, 2, 1, 1000, "Within which an instruction's registers must be read") \
    X(dispatch_conflict, "sm.dispatch_conflict", FOR_GPU, CYCLES, 0.4, 0, 16, "Lost on average when an integer instruction meets one for another narrow pipe") \
    X(gather_latency, "sm.gather_latency", FOR_GPU, CYCLES, 7.5, 0, 200, \
      "What a convergence barrier takes beyond its stall count") \
    X(code_size, "sm.code_cache_size", FOR_GPU, BYTES, 36864, 0, 261120, "The longest loop that runs at full speed") \
    X(code_interval, "sm.code_interval", FOR_GPU, CYCLES, 2.3, 0, 100, "Between a warp's instructions in a longer one") \
    X(far_code_size, "sm.far_code_size", FOR_GPU, BYTES, 135168, 0, 261120, "The longest loop that is not fetched from L2") \
    X(far_code_interval, "sm.far_code_interval", FOR_GPU, CYCLES, 5.7, 0, 100, "Between a warp's instructions in a longer one") \
    X(operand_latency, "sm.operand_latency", FOR_GPU, CYCLES, 12, 1, 1000, \
      "From an access to when its registers may be overwritten") \
    X(branch_latency, "sm.branch_latency", FOR_GPU, CYCLES, 10, 1, 200, "A taken branch, to the next instruction") \
    X(predicate_latency, "sm.predicate_latency", FOR_GPU, CYCLES, 13, 1, 200, "From a comparison to a branch on it") \
    X(barrier_latency, "sm.barrier_latency", FOR_GPU, CYCLES, 14, 0, 1000, \
      "From the last arrival at a barrier to its first release") \
    X(barrier_interval, "sm.barrier_interval", FOR_GPU, CYCLES, 2, 0, 100, \
      "Between the arrivals that the barrier unit takes") \
    X(fetch_bandwidth, "sm.fetch_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 5.3, 0.1, 1e6, \
      "Rate at which code arrives the first time that it runs") \
    X(tensor_rate, "tensor.rate", FOR_GPU, NUMBER, NEEDED, 16, 1e6, \
      "16-bit multiply-adds an SM's tensor cores do each cycle") \
    X(mma_share, "tensor.mma_share", FOR_GPU, NUMBER, 1, 0.05, 1, "Share of that rate that mma.sync can use") \
    X(mma_port_share, "tensor.port_share", FOR_GPU, NUMBER, 0, 0, 1, \
      "Share of their issue cycles that other instructions take from mma.sync") \
    X(tensor_fp64_rate, "tensor.fp64_rate", FOR_GPU, NUMBER, 64, 1, 1e6, "FP64 multiply-adds each cycle") \
    X(mma_latency, "tensor.latency", FOR_GPU, CYCLES, 25, 1, 500, "From an mma.sync to the use of its result") \
    X(wgmma_latency, "tensor.group_latency", FOR_GPU, CYCLES, 60, 0, 1000, \
      "From the end of a wgmma's work to the end of the wait for it") \
    X(launch_latency, "launch.latency", FOR_GPU, SECONDS, NEEDED, 0, 1e-2, "Duration of an empty kernel") \
    X(traced_latency, "launch.traced_latency", FOR_GPU, SECONDS, 0.7e-6, 0, 1e-2, "The part of that which PyTorch's profiler counts") \
    X(launch_warmup, "launch.warmup", FOR_GPU, SECONDS, 0, 0, 1e-2, \
      "Further wait of a kernel's first warps for parameters and page tables") \
    X(block_interval, "launch.block_interval", FOR_GPU, CYCLES, 1.2, 0, 1e4, "Between block starts across the card") \
    X(block_turnover, "launch.block_turnover", FOR_GPU, CYCLES, 300, 0, 1e5, \
      "From a block's end to the start of the next in its place") \
    X(warp_interval, "launch.warp_interval", FOR_GPU, CYCLES, 2, 0, 1e3, "Between warp starts in one SM") \
    X(stray_sms, "launch.stray_sms", FOR_GPU, COUNT, 0, 0, 2048, "SMs that get their first blocks out of turn") \
    X(concurrent_launches, "launch.concurrent", FOR_GPU, COUNT, 128, 1, 4096, "Kernels that can run at once") \
    X(run_cycles, "sim.run_cycles", FOR_GPU, CYCLES, 24, 0, 64, \
      "Work of one warp that the simulator takes as one event; 0 is op by op") \
    X(share_blocks, "sim.share_blocks", FOR_GPU, FLAG, 1, 0, 1, \
      "Run the PTX once for blocks that differ only in their addresses; it changes no exact result") \
    X(share_rounds, "sim.share_rounds", FOR_GPU, FLAG, 1, 0, 1, \
      "Copy the rounds of a loop of equal launches, once two in a row have taken the same time within 0.5%")

#define L1_SETTINGS(X) \
    X(shared_size, "shared.size", FOR_GPU, BYTES, NEEDED, 0, 1 << 24, \
      "Most shared memory in an SM, carved out of l1.size") \
    X(shared_reserved, "shared.reserved", FOR_GPU, BYTES, 1024, 0, 1 << 16, "Kept by the system for each block") \
    X(shared_banks, "shared.banks", FOR_GPU, COUNT, 32, 1, 256, "Banks") \
    X(bank_width, "shared.bank_width", FOR_GPU, BYTES, 4, 4, 64, "Bytes that a bank gives each cycle") \
    X(shared_latency, "shared.latency", FOR_GPU, CYCLES, NEEDED, 1, 2000, "From a load without conflicts to its use") \
    X(shared_atomic_interval, "shared.atomic_interval", FOR_GPU, CYCLES, 1, 0.1, 100, \
      "For each wavefront of an atomic") \
    X(shared_ideal, "shared.ideal", FOR_GPU, FLAG, 0, 0, 1, "No conflicts and no limit on bandwidth") \
    X(shuffle_latency, "shared.shuffle_latency", FOR_GPU, CYCLES, 24, 1, 2000, "From a shuffle to its use") \
    X(remote_latency, "shared.remote_latency", FOR_GPU, CYCLES, 180, 1, 1e4, "A load from another SM of the cluster") \
    X(remote_bandwidth, "shared.remote_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 16, 0.1, 1e4, \
      "From one SM to the others of its cluster") \
    X(mbarrier_latency, "shared.mbarrier_latency", FOR_GPU, CYCLES, 42, 1, 2000, \
      "A wait on an mbarrier whose phase is complete") \
    X(mbarrier_patience, "shared.mbarrier_patience", FOR_GPU, CYCLES, 7755, 1000, 1e6, \
      "For which a try_wait parks its warp before it fails") \
    X(swap_loop_latency, "shared.swap_loop_latency", FOR_GPU, CYCLES, 92, 1, 1e4, \
      "One round of an atomic that is done by compare-and-swap, such as a float add") \
    X(remote_packet, "shared.remote_packet", FOR_GPU, BYTES, 40, 1, 4096, \
      "Sent for each lane of an atomic on another SM, with its reply") \
    X(wgmma_queue, "tensor.group_queue", FOR_GPU, COUNT, 2, 0, 64, "wgmma instructions that a warp may run ahead of") \
    X(tma_interval, "tma.interval", FOR_GPU, CYCLES, 32, 1, 1e4, "Between the bulk copies of one warp") \
    X(line_size, "cache.line_size", FOR_GPU, BYTES, 128, 32, 1024, "Bytes under one tag, in every cache") \
    X(sector_size, "cache.sector_size", FOR_GPU, BYTES, 32, 4, 1024, "Least that moves between caches") \
    X(l1_size, "l1.size", FOR_GPU, BYTES, NEEDED, 1024, 1 << 26, "L1 and shared memory of one SM together") \
    X(l1_reserved, "l1.reserved", FOR_GPU, BYTES, 8192, 0, 1 << 26, \
      "The part of that which holds no lines; at most half of what shared memory leaves") \
    X(l1_ways, "l1.ways", FOR_GPU, COUNT, 16, 1, 64, "Lines in a set") \
    X(l1_insertion, "l1.insertion", FOR_GPU, NUMBER, 0.3125, 0, 1, \
      "Under LRU, the share of its set that a new line counts as older than, until it is used again") \
    X(l1_latency, "l1.latency", FOR_GPU, CYCLES, NEEDED, 1, 2000, "From a load that hits to its use") \
    X(l1_bandwidth, "l1.bandwidth", FOR_GPU, BYTES_PER_CYCLE, 128, 1, 1e5, \
      "Of the data array, for global and local accesses") \
    X(l1_copy_cycles, "l1.copy_cycles", FOR_GPU, CYCLES, 0.5, 0, 100, \
      "That the data array loses to each line that cp.async brings past L1") \
    X(l1_tag_rate, "l1.tag_rate", FOR_GPU, NUMBER, 4, 0.1, 32, "Lines looked up each cycle") \
    X(lsu_interval, "l1.issue_interval", FOR_GPU, CYCLES, 4, 1, 64, \
      "Between the memory instructions of one scheduler") \
    X(l1_queue, "l1.queue", FOR_GPU, CYCLES, 40, 1, 1e4, "Work that may wait for the data array before warps stall") \
    X(l1_backlog, "l1.backlog", FOR_GPU, CYCLES, 100, 1, 1e6, \
      "Work that may wait for the port to L2 before it holds up L1") \
    X(l1_waiting, "l1.waiting", FOR_GPU, COUNT, 28, 1, 64, \
      "Accesses that then wait in order, before further warps take turns by age") \
    X(l1_in_flight, "l1.in_flight", FOR_GPU, COUNT, 1024, 1, 16384, \
      "Requests to L2 that an SM can have open; each read also holds a line") \
    X(combining_lines, "l1.combining_lines", FOR_GPU, COUNT, 28, 0, 128, \
      "Stores to L2 that wait for others to the same line") \
    X(combining_time, "l1.combining_time", FOR_GPU, CYCLES, 6, 0, 100, "A pause in stores that sends them on") \
    X(l1_prefetch_degree, "l1.prefetch_degree", FOR_GPU, COUNT, 1, 1, PREFETCH_MOST_LINES, "Lines that its prefetcher asks for at a time") \
    X(l1_bypass, "l1.bypass", FOR_GPU, FLAG, 0, 0, 1, "Global loads go past L1, as with ld.cg") \
    X(l1_ideal, "l1.ideal", FOR_GPU, FLAG, 0, 0, 1, "Every load and store hits") \
    X(constant_latency, "constant.latency", FOR_GPU, CYCLES, 26, 1, 2000, "From an indexed constant load to its use") \
    X(constant_interval, "constant.interval", FOR_GPU, CYCLES, 2, 0, 100, \
      "For each distinct address of a constant load") \
    X(constant_size, "constant.size", FOR_GPU, BYTES, 2816, 1024, 1 << 24, \
      "Constant cache of one SM, with the lines that are on their way to it") \
    X(constant_line, "constant.line_size", FOR_GPU, BYTES, 64, 16, 1024, "What a miss there fetches") \
    X(constant_miss_latency, "constant.miss_latency", FOR_GPU, CYCLES, 72, 0, 1e4, \
      "Added by a miss, which its GPC's constant cache serves") \
    X(constant_miss_interval, "constant.miss_interval", FOR_GPU, CYCLES, 35, 0, 1e4, "Between the misses of one SM") \
    X(texture_latency, "texture.latency", FOR_GPU, CYCLES, 100, 0, 2000, "Beyond that of a load") \
    X(texture_lanes, "texture.lanes", FOR_GPU, NUMBER, 4, 0.1, 32, "Fetches an SM starts each cycle") \
    X(tma_latency, "tma.latency", FOR_GPU, CYCLES, 170, 0, 1e4, "Of a bulk copy, beyond that of a load")

#define MEMORY_SETTINGS(X) \
    X(sm_read_bandwidth, "crossbar.sm_read_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 64, 0.5, 1e5, "Into one SM") \
    X(port_sms, "crossbar.port_sms", FOR_GPU, COUNT, 1, 1, 64, "Neighbouring SMs that share that: 2 if a TPC has one port") \
    X(sm_write_bandwidth, "crossbar.sm_write_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 32, 0.5, 1e5, "Out of one SM") \
    X(request_interval, "crossbar.request_interval", FOR_GPU, CYCLES, 1, 0.01, 100, "Between the requests of one SM") \
    X(group_read_bandwidth, "crossbar.group_read_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 1024, 1, 1e6, \
      "Into one GPC, each L2 cycle") \
    X(group_write_bandwidth, "crossbar.group_write_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 512, 1, 1e6, \
      "Out of one GPC, each L2 cycle") \
    X(bridge_bandwidth, "crossbar.bridge_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 640, 1, 1e6, \
      "Between L2's partitions, each way, each L2 cycle; each slice has its share") \
    X(bridge_request_bytes, "crossbar.bridge_request_bytes", FOR_GPU, BYTES, 12, 0, 1024, \
      "What a read takes of that beside its data") \
    X(far_latency, "crossbar.far_latency", FOR_GPU, SECONDS, 0, 0, 1e-5, "Added by going on to the other partition") \
    X(coalescer_reads, "crossbar.coalescer_reads", FOR_GPU, COUNT, 1, 1, 255, \
      "Reads of one line that can share one look-up; 1 is no coalescer") \
    X(coalescer_window, "crossbar.coalescer_window", FOR_GPU, SECONDS, 0, 0, 1e-5, \
      "How long after a look-up a read can still share it") \
    X(crossbar_ideal, "crossbar.ideal", FOR_GPU, FLAG, 0, 0, 1, "No limit on bandwidth and no far partition") \
    X(l2_size, "l2.size", FOR_GPU, BYTES, NEEDED, 16384, 17179869184.0, "All partitions together") \
    X(l2_ways, "l2.ways", FOR_GPU, COUNT, 16, 1, 64, "Lines in a set") \
    X(l2_partitions, "l2.partitions", FOR_GPU, COUNT, 2, 1, 8, \
      "Each keeps copies of the others' lines for its own SMs") \
    X(l2_slices, "l2.slices", FOR_GPU, COUNT, NEEDED, 1, 4096, "All partitions together") \
    X(l2_clock, "l2.clock", FOR_GPU, HERTZ, NEEDED, 1e8, 2e10, "Clock of L2 and the crossbar") \
    X(l2_latency, "l2.latency", FOR_GPU, SECONDS, NEEDED, 1e-8, 1e-5, \
      "From a load that hits in the near partition to its use") \
    X(l2_latency_spread, "l2.latency_spread", FOR_GPU, NUMBER, 0.1, 0, 0.5, \
      "Share of that by which the nearest slice is quicker, and the furthest slower") \
    X(slice_bandwidth, "l2.slice_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 64, 0.5, 1e5, \
      "Reads from one slice, each L2 cycle") \
    X(slice_write_bandwidth, "l2.slice_write_bandwidth", FOR_GPU, BYTES_PER_CYCLE, 32, 0.5, 1e5, \
      "From the crossbar into one slice, each L2 cycle; a header takes as long as a sector") \
    X(l2_request_cycles, "l2.request_cycles", FOR_GPU, NUMBER, 1, 0, 100, \
      "L2 cycles of a slice's tags for a read or an atomic") \
    X(slice_granule, "l2.slice_granule", FOR_GPU, BYTES, 512, 32, 1 << 20, "Neighbouring bytes that go to one slice") \
    X(slice_span, "l2.slice_span", FOR_GPU, BYTES, 2048, 32, 1 << 24, \
      "What each slice gets before the hash, which reaches a power of two of them, moves on") \
    X(home_granule, "l2.home_granule", FOR_GPU, BYTES, 4096, 32, 1 << 24, \
      "Neighbouring bytes whose home is one partition") \
    X(l2_write_cycles, "l2.write_cycles", FOR_GPU, NUMBER, 1, 0, 100, "L2 cycles of a slice's tags for a write") \
    X(l2_merge_cycles, "l2.merge_cycles", FOR_GPU, NUMBER, 3, 0, 100, \
      "L2 cycles of a slice's atomic unit for a write to part of a sector that it holds") \
    X(atomic_latency, "l2.atomic_latency", FOR_GPU, SECONDS, 30e-9, 0, 1e-5, "Of an atomic, beyond that of a load") \
    X(fence_latency, "l2.fence_latency", FOR_GPU, SECONDS, 330e-9, 0, 1e-4, \
      "Of a fence beyond the block, with no store to wait for") \
    X(atomic_cycles, "l2.atomic_cycles", FOR_GPU, NUMBER, 1.25, 0.01, 1000, \
      "L2 cycles of a slice for each sector of an atomic") \
    X(line_atomic_cycles, "l2.line_atomic_cycles", FOR_GPU, NUMBER, 1, 0.01, 1000, \
      "The same where the atomic covers its whole line") \
    X(slow_atomic_cycles, "l2.float_atomic_cycles", FOR_GPU, NUMBER, 3, 0.01, 1000, \
      "L2 cycles between atomics on one float or 64-bit address") \
    X(l2_dirty_share, "l2.dirty_share", FOR_GPU, NUMBER, 0.46, 0, 1, \
      "Share of a set that may be dirty before the oldest of those is cleaned") \
    X(l2_partial_share, "l2.partial_share", FOR_GPU, NUMBER, 0.125, 0, 1, \
      "The same for lines with a sector that is written in part and has to be read first") \
    X(l2_fill_backlog, "l2.fill_backlog", FOR_GPU, SECONDS, 2.9e-6, 0, 1e-3, \
      "How far HBM may fall behind with those before writes wait") \
    X(l2_queue, "l2.queue", FOR_GPU, SECONDS, 160e-9, 0, 1e-3, \
      "Work that may wait for a slice before it holds up the GPCs that send it more") \
    X(l2_miss_queue, "l2.miss_queue", FOR_GPU, SECONDS, 700e-9, 0, 1e-3, "The same for work beyond the slice, at the bridge or in HBM, and for atomics") \
    X(l2_fill_stall, "l2.fill_stall", FOR_GPU, SECONDS, 130e-9, 0, 1e-3, \
      "The longest that a slice stands still for a write to a line that is being filled") \
    X(l2_copy_stall, "l2.copy_stall", FOR_GPU, SECONDS, 40e-9, 0, 1e-3, \
      "The same where the line is a copy that is coming from another partition") \
    X(l2_persisting_share, "l2.persisting_share", FOR_GPU, NUMBER, 0.1875, 0, 1, \
      "Share of a set that evict_last lines may hold, unless the program sets a limit") \
    X(l2_prefetch_degree, "l2.prefetch_degree", FOR_GPU, COUNT, 1, 1, PREFETCH_MOST_LINES, "Lines that its prefetcher asks for at a time") \
    X(l2_ideal, "l2.ideal", FOR_GPU, FLAG, 0, 0, 1, "Every access hits, with no limit on bandwidth") \
    X(l3_size, "l3.size", FOR_GPU, BYTES, 0, 0, 68719476736.0, "A cache between L2 and HBM; 0 for none") \
    X(l3_ways, "l3.ways", FOR_GPU, COUNT, 16, 1, 64, "Lines in a set") \
    X(l3_latency, "l3.latency", FOR_GPU, SECONDS, 5e-8, 0, 1e-4, "Added to an L2 miss by looking there") \
    X(l3_bandwidth, "l3.bandwidth", FOR_GPU, BYTES_PER_SECOND, 6e12, 1e8, 1e16, "Reads and writes together") \
    X(l3_ideal, "l3.ideal", FOR_GPU, FLAG, 0, 0, 1, "Every access hits, with no limit on bandwidth") \
    X(dram_size, "dram.size", FOR_ALL, BYTES, NEEDED, 1 << 20, 1e13, "Capacity of HBM") \
    X(dram_bandwidth, "dram.bandwidth", FOR_ALL, BYTES_PER_SECOND, NEEDED, 1e8, 1e16, "Peak, at the pins") \
    X(dram_latency, "dram.latency", FOR_ALL, SECONDS, NEEDED, 0, 1e-4, "Added by going to an idle HBM") \
    X(dram_channels, "dram.channels", FOR_ALL, COUNT, 80, 1, 4096, "Independent queues, which share the bandwidth") \
    X(dram_efficiency, "dram.efficiency", FOR_ALL, NUMBER, 0.93, 0.01, 1, \
      "Share of the peak that a stream of reads gets") \
    X(dram_write_efficiency, "dram.write_efficiency", FOR_ALL, NUMBER, 0.93, 0.01, 1, \
      "Share of the peak that a stream of writes gets") \
    X(dram_burst, "dram.burst", FOR_GPU, BYTES, 64, 4, 1024, "Least that is read at a time") \
    X(dram_banks, "dram.banks", FOR_GPU, COUNT, 10, 1, 256, "Rows that a channel can have open, or be opening, at once") \
    X(dram_row, "dram.row_size", FOR_GPU, BYTES, 256, 32, 1 << 16, "Neighbouring bytes in one row") \
    X(dram_row_cycle, "dram.row_cycle", FOR_GPU, SECONDS, 45e-9, 0, 1e-5, "Between two rows opened in one bank") \
    X(dram_refresh, "dram.refresh_time", FOR_GPU, SECONDS, 200e-9, 0, 1e-5, "For which a refresh closes a bank") \
    X(dram_reordered_rows, "dram.reordered_rows", FOR_GPU, COUNT, 4, 0, 1e4, \
      "Row cycles that a read waits for its bank at most, since requests are gathered by row") \
    X(dram_refresh_interval, "dram.refresh_interval", FOR_GPU, SECONDS, 3.9e-6, 1e-7, 1e-3, \
      "Between the refreshes of one bank") \
    X(dram_activate, "dram.activate_bytes", FOR_GPU, BYTES, 104, 0, 1 << 16, \
      "A channel opens one row in the time that it moves this much") \
    X(dram_write_activate, "dram.write_activate_bytes", FOR_GPU, BYTES, 124, 0, 1 << 16, "The same for writing") \
    X(dram_turnaround, "dram.turnaround", FOR_GPU, SECONDS, 65e-9, 0, 1e-5, \
      "Lost by turning a channel to writes and back") \
    X(dram_write_batch, "dram.write_batch", FOR_GPU, BYTES, 16384, 1, 1 << 20, \
      "Writes that a channel gathers before it turns; at most 1 us of them") \
    X(dram_ideal, "dram.ideal", FOR_ALL, FLAG, 0, 0, 1, "No latency and no limit on bandwidth") \
    X(tier_size, "tier.size", FOR_GPU, BYTES, 0, 0, 1e13, \
      "A second memory behind a link, for what lies beyond dram.size; 0 for none") \
    X(tier_bandwidth, "tier.bandwidth", FOR_GPU, BYTES_PER_SECOND, 64e9, 1e6, 1e16, "Of that link, each way") \
    X(tier_latency, "tier.latency", FOR_GPU, SECONDS, 6e-7, 0, 1e-3, "Added by going there")

#define TLB_SETTINGS(X) \
    X(page_size, "tlb.page_size", FOR_GPU, BYTES, 2097152, 4096, 1 << 30, "Bytes that one entry of a TLB translates") \
    X(l1_tlb_entries, "tlb.l1_entries", FOR_GPU, COUNT, 16, 1, 1024, "In the TLB of one SM, which requests meet after L1") \
    X(tlb_entries, "tlb.entries", FOR_GPU, COUNT, 65536, 1, 1 << 24, "In the TLB that all SMs share") \
    X(tlb_ways, "tlb.ways", FOR_GPU, COUNT, 16, 1, 64, "Entries in one of its sets") \
    X(tlb_latency, "tlb.latency", FOR_GPU, CYCLES, 10, 0, 1e4, "Added by going to it") \
    X(page_walkers, "tlb.walkers", FOR_GPU, COUNT, 64, 1, 65536, "Page walks that can be under way at once") \
    X(walk_latency, "tlb.walk_latency", FOR_GPU, SECONDS, 300e-9, 0, 1e-5, "Of one page walk")

/* Stored files may have these. They are read, and the report says that they do nothing. With no help, they
 * are not listed. */
#define RETIRED_SETTINGS(X) \
    X(partial_write_cycles, "l2.partial_write_cycles", FOR_GPU, NUMBER, 0, 0, 100, NULL) \
    X(dram_merge, "dram.merge_time", FOR_GPU, SECONDS, 0, 0, 1e-5, NULL)

/* The defaults are the H100's. Each follows the size of its part: see models/machine_energy.c. */
#define ENERGY_SETTINGS(X) \
    X(power_limit, "energy.power_limit", FOR_GPU, WATTS, 0, 0, 1e6, "Above this mean power, the chip's clocks fall; 0 for none") \
    X(static_power, "energy.static_power", FOR_ALL, WATTS, 134, 0, 1e5, "Drawn for as long as the run lasts") \
    X(energy_dram, "energy.dram_byte", FOR_ALL, JOULES, 82.5e-12, 0, 1e-6, "A byte to or from HBM") \
    X(energy_mac, "energy.multiply_add", FOR_ALL, JOULES, 1.01e-12, 0, 1e-6, \
      "A 16-bit multiply-add in a tensor core or matrix unit") \
    X(energy_mma, "energy.mma_operands", FOR_GPU, JOULES, 0.8e-12, 0, 1e-6, \
      "More for one in mma.sync, whose operands come from registers") \
    X(energy_instruction, "energy.instruction", FOR_GPU, JOULES, 125e-12, 0, 1e-6, "Any warp instruction") \
    X(energy_lane, "energy.lane", FOR_GPU, JOULES, 6.67e-12, 0, 1e-6, "More for each of its active lanes, with their registers") \
    X(energy_fp32, "energy.fp32", FOR_GPU, JOULES, 0, 0, 1e-6, \
      "More for a warp's FP32, 16-bit, integer multiply or special function") \
    X(energy_half, "energy.fp16", FOR_GPU, JOULES, 209e-12, 0, 1e-6, "More again for a warp's paired 16-bit operation") \
    X(energy_sfu, "energy.sfu", FOR_GPU, JOULES, 381e-12, 0, 1e-6, "More again for a warp's special function or conversion") \
    X(energy_fp64, "energy.fp64", FOR_GPU, JOULES, 488e-12, 0, 1e-6, "More for a warp's FP64 operation, or for 32 in a tensor core") \
    X(energy_shared, "energy.shared_wavefront", FOR_GPU, JOULES, 45.9e-12, 0, 1e-6, "A wavefront of shared memory") \
    X(energy_shared_byte, "energy.shared_byte", FOR_GPU, JOULES, 2.36e-12, 0, 1e-6, "More for each byte that it moves") \
    X(energy_l1, "energy.l1_byte", FOR_GPU, JOULES, 5.75e-12, 0, 1e-6, "A byte to or from L1 or the constant cache") \
    X(energy_l2_request, "energy.l2_request", FOR_GPU, JOULES, 1.49e-9, 0, 1e-6, "A request from an SM to L2") \
    X(energy_l2, "energy.l2_byte", FOR_GPU, JOULES, 13.7e-12, 0, 1e-6, "More for each byte that it moves") \
    X(energy_l3, "energy.l3_byte", FOR_GPU, JOULES, 13.7e-12, 0, 1e-6, "A byte to or from L3") \
    X(energy_tier, "energy.tier_byte", FOR_GPU, JOULES, 98.7e-12, 0, 1e-6, "A byte to or from the second memory, with its link")
// clang-format on

/* X(field, key, kinds, choices, help); the first choice is the default. */
// clang-format off
#define CHOICE_SETTINGS(X) \
    SYSTEM_CHOICES(X) \
    X(warp_scheduler, "sm.warp_scheduler", FOR_GPU, POLICY_WORDS(WARP_SCHEDULERS), "Which ready warp goes next") \
    X(block_scheduler, "launch.block_scheduler", FOR_GPU, POLICY_WORDS(BLOCK_SCHEDULERS), "Which block an SM gets") \
    X(l1_prefetcher, "l1.prefetcher", FOR_GPU, POLICY_WORDS(PREFETCHERS), "What a read fetches beside its own line") \
    X(l2_prefetcher, "l2.prefetcher", FOR_GPU, POLICY_WORDS(PREFETCHERS), "What a read fetches beside its own line") \
    X(l1_replacement, "l1.replacement", FOR_GPU, POLICY_WORDS(REPLACEMENTS), "Which line leaves a full set") \
    X(l1_write_policy, "l1.write_policy", FOR_GPU, "through around back", \
      "A store goes to L2 and stays, only goes to L2, or only stays") \
    X(l2_replacement, "l2.replacement", FOR_GPU, POLICY_WORDS(REPLACEMENTS), "Which line leaves a full set") \
    X(l2_write_policy, "l2.write_policy", FOR_GPU, "back through", "A write goes on when its line leaves, or at once") \
    X(l3_replacement, "l3.replacement", FOR_GPU, POLICY_WORDS(REPLACEMENTS), "Which line leaves a full set") \
    X(l3_write_policy, "l3.write_policy", FOR_GPU, "back through", "A write goes on when its line leaves, or at once")
// clang-format on

#define NUMBER_SETTINGS(X) \
    SM_SETTINGS(X) \
    L1_SETTINGS(X) \
    MEMORY_SETTINGS(X) \
    TLB_SETTINGS(X) SYSTEM_SETTINGS(X) HOST_SETTINGS(X) TPU_SETTINGS(X) ENERGY_SETTINGS(X) RETIRED_SETTINGS(X)
