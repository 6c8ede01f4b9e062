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
baselines: [linear_svm, gaussian_svm, tree, adaboost, pm_svm, monotone_lightgbm, pegasos_stepwise]
evaluation: {folds: 10}
seed: 0
published: # the paper's Tables 3 and 4
  rows: 1728
  features: 6
  classes: 4
  accuracy:
    {lattice: 0.8941, linear_svm: 0.8860, gaussian_svm: 0.9769,
     tree: 0.9798, adaboost: 0.9514, pm_svm: 0.9693}
  accuracy_sd:
    {lattice: 0.0273, linear_svm: 0.0177, gaussian_svm: 0.0105,
     tree: 0.0106, adaboost: 0.0132, pm_svm: 0.0086}
