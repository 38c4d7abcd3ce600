# The unit normal and area of each triangle of an indexed mesh.
source: mesh_face_normals.ptx
params: {n: 1200000}
buffers:
  v: {type: f32, count: n / 2 * 3, init: {normal: [0, 1]}}
  faces: {type: i32, count: 3 * n, init: {uniform: [0, n / 2]}}
  out: {type: f32, count: 4 * n}
launches:
  - kernel: mesh_face_normals
    grid: "cdiv(n, 256)"
    block: 256
    args: [v, faces, out, n]
