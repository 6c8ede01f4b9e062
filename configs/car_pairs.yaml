# Car Evaluation again, with a lattice for every pair of features. Each direction still holds for
# every value of the other features. Credit and coding: ../data/README.md
data:
  path: ../data/car.csv
  target: acceptability
  positive: [acc, good, vgood]
model:
  kind: lattice
  loss: hinge
  default_shape: increasing
  shapes:
    buying: decreasing
    maint: decreasing
  interactions: 15 # every pair of the six features
# `train` leaves alpha to the model, and `sweep` tries these. Both choose without the test fold.
sweep:
  alpha: {start: 1e-2, stop: 1e-6, points: 5}
baselines: [tree, monotone_lightgbm]
evaluation: {folds: 10}
seed: 0
published: # the Lattice-SVM paper's Table 4, whose lattice model is additive
  accuracy: {tree: 0.9798}
  accuracy_sd: {tree: 0.0106}
