cam0:
  camera_model: pinhole
  intrinsics: [250, 250, 159.5, 119.5]
  distortion_model: equidistant
  distortion_coeffs: [-0.02, 0.01, 0.001, 0.002]
  resolution: [320, 240]
cam1:
  camera_model: pinhole
  intrinsics: [251, 251, 160.5, 119]
  distortion_model: equidistant
  distortion_coeffs: [-0.03, 0.01, 0.001, 0.002]
  resolution: [320, 240]
  T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
