# Abalone, with the Lattice-SVM paper's three features and shapes. Credit: ../data/README.md
data:
  path: ../data/abalone.csv
  target: rings
  threshold: 10
  features: [height, viscera_weight, shell_weight]
model:
  kind: lattice
  loss: hinge
  alpha: 0.01
  n_knots: 11
  default_shape: linear
  shapes:
    shell_weight: concave increasing
evaluation: {folds: 10}
seed: 0
