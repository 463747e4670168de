cam0:
  camera_model: pinhole
  intrinsics: [300, 300, 159.5, 119.5]
  distortion_model: radtan
  distortion_coeffs: [0, 0, 0, 0]
  resolution: [320, 240]
cam1:
  camera_model: pinhole
  intrinsics: [300, 300, 159.5, 119.5]
  distortion_model: radtan
  distortion_coeffs: [0, 0, 0, 0]
  resolution: [320, 240]
  T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
