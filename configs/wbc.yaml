# Wisconsin Breast Cancer, with the Lattice-SVM paper's shapes. Credit: ../data/README.md
data:
  path: ../data/wbc.csv
  target: class
  positive: malignant
model:
  kind: lattice
  loss: hinge
  alpha: 0.01
  n_knots: 11 # the minimum, the nine deciles and the maximum
  default_shape: linear
  shapes:
    clump_thickness: convex increasing
    cell_shape_uniformity: increasing
    bland_chromatin: concave increasing
evaluation: {folds: 10}
seed: 0
