# Hough transform: each edge point votes for a line at every angle.
source: hough_votes.ptx
params: {n: 32768, angles: 90, radii: 3072}
buffers:
  p: {type: i16, count: 2 * n, init: {uniform: [0, 1024]}}
  votes: {type: i32, count: angles * radii, init: zeros}
launches:
  - kernel: hough_votes
    grid: n / 256
    block: 256
    args: [p, votes, n, angles, radii]
