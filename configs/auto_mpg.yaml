# Auto MPG, with the Lattice-SVM paper's shapes. Credit: ../data/README.md
data:
  path: ../data/auto_mpg.csv
  target: mpg
  threshold: 20
  drop: [name]
model:
  kind: lattice
  loss: hinge
  alpha: 0.01
  n_knots: 11
  default_shape: linear
  shapes:
    displacement: convex decreasing
    horsepower: convex decreasing
    acceleration: increasing
    origin: increasing
evaluation: {folds: 10}
seed: 0
