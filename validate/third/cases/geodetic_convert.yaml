# Latitude, longitude and height on the WGS 84 ellipsoid from Earth-centred coordinates, by iteration.
source: geodetic_convert.ptx
params: {n: 500000}
buffers:
  x: {type: f64, count: n, init: {uniform: [4000000, 4010000]}}
  y: {type: f64, count: n, init: {uniform: [600000, 700000]}}
  z: {type: f64, count: n, init: {uniform: [4910000, 4920000]}}
  latitude: {type: f64, count: n}
  longitude: {type: f64, count: n}
  height: {type: f64, count: n}
launches:
  - kernel: geodetic_convert
    grid: cdiv(n, 256)
    block: 256
    args: [x, y, z, latitude, longitude, height, n]
