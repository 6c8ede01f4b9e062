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
baselines: [linear_svm, gaussian_svm, tree, adaboost, pm_svm, monotone_lightgbm, pegasos_stepwise]
evaluation: {folds: 10}
seed: 0
published: # the paper's Tables 3 and 4
  rows: 392
  features: 7
  classes: continuous
  accuracy:
    {lattice: 0.9158, linear_svm: 0.9132, gaussian_svm: 0.9106,
     tree: 0.8928, adaboost: 0.9031, pm_svm: 0.9055}
  accuracy_sd:
    {lattice: 0.0380, linear_svm: 0.0367, gaussian_svm: 0.0423,
     tree: 0.0266, adaboost: 0.0411, pm_svm: 0.0384}
