# The H100's chip with more L2 and HBM. Only settings of L2, HBM and launches differ. They are what `strata calibrate`
# makes of validate/measured/probes-h200.csv; each names its probe.
description: NVIDIA H200 SXM, 141 GB; calibrated on the card
extends: h100
l2.slices: 96                                    # inferred: the H100's slices, for 60 MiB
l2.size: 60 MiB                                  # the driver
dram.size: 146591680 KiB                         # the driver
dram.bandwidth: 4.8143 TB/s                      # the driver
dram.channels: 94                                # the driver
launch.latency: 1.5 us                           # empty kernel
l2.latency: 140.909 ns                           # near L2 latency
dram.latency: 151 ns                             # HBM latency
launch.warmup: 276 ns                            # one load and store
l2.request_cycles: 1.02                          # scattered L2 reads
dram.efficiency: 0.943                           # HBM reads
dram.write_efficiency: 0.908                     # HBM writes
dram.turnaround: 54 ns                           # HBM copy
dram.activate_bytes: 109 B                       # scattered HBM reads
crossbar.far_latency: 91 ns                      # far L2 latency
crossbar.bridge_bandwidth: 768 B/cycle           # likewise
