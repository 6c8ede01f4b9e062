# Inverse dynamics of a SARCOS robot arm, a task per joint, as in the BoUTS paper's Appendix B.
# Credit: S. Vijayakumar and S. Schaal (2000); distributed with Rasmussen and Williams (2006).
#
# The data is not bundled. Download sarcos_inv.mat from http://www.gaussianprocess.org/gpml/data/
# to the path below, or name your copy:
#   shapelab train sarcos --set data.path=/full/path/to/sarcos_inv.mat
# The smaller sarcos_inv_test.mat has the same columns. Do not join the two, as they overlap.
data:
  path: ../downloads/sarcos_inv.mat
  columns: [
    position_1, position_2, position_3, position_4, position_5, position_6, position_7,
    velocity_1, velocity_2, velocity_3, velocity_4, velocity_5, velocity_6, velocity_7,
    acceleration_1, acceleration_2, acceleration_3, acceleration_4, acceleration_5,
    acceleration_6, acceleration_7,
    torque_1, torque_2, torque_3, torque_4, torque_5, torque_6, torque_7,
  ]
  targets: [torque_1, torque_2, torque_3, torque_4, torque_5, torque_6, torque_7]
model: {kind: bouts, penalty: 10}
baselines: [dirty_lasso]
seed: 0
