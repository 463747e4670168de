%YAML:1.0
---
image_width: 320
image_height: 240
camera_matrix: !!opencv-matrix
  rows: 3
  cols: 3
  dt: d
  data: [300, 0, 158.5, 0, 302, 121.25, 0, 0, 1]
distortion_coefficients: !!opencv-matrix
  rows: 1
  cols: 5
  dt: d
  data: [-0.35, 0.12, 0.001, -0.002, 0.01]
