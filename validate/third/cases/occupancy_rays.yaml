# Updates a robot's occupancy grid: each lidar beam lowers the log odds of the cells it crosses and raises its last.
source: occupancy_rays.ptx
params: {scans: 32, beams: 1024, size: 2048}
buffers:
  origins: {type: f32, count: 2 * scans, init: {uniform: [400, 1600]}}
  ranges: {type: f32, count: scans * beams, init: {formula: "40 + ((((i / 24) * 48271 + 87109) % 2147483647) * (((i / 24) * 48271 + 87109) % 2147483647) % 2147483629 / 7) % 220 + i % 24"}}
  map: {type: f32, count: size * size, init: zeros}
launches:
  - kernel: occupancy_rays
    grid: [beams / 128, scans]
    block: 128
    args: [origins, ranges, map, beams, size]
