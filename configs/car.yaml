# Car Evaluation, with each feature's levels as ranks. Credit and coding: ../data/README.md
# The Lattice-SVM paper gives no shapes here. These say that cheaper, larger and safer is no worse.
data:
  path: ../data/car.csv
  target: acceptability
  positive: [acc, good, vgood]
model:
  kind: lattice
  loss: hinge
  alpha: 0.01
  n_knots: 11
  default_shape: increasing
  shapes:
    buying: decreasing
    maint: decreasing
evaluation: {folds: 10}
seed: 0
