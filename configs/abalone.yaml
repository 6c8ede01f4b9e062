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
baselines: [linear_svm, gaussian_svm, tree, adaboost, pm_svm, monotone_lightgbm, pegasos_stepwise]
evaluation: {folds: 10}
seed: 0
published: # the paper's Tables 3 and 4
  rows: 4177
  features: 7
  classes: continuous
  accuracy:
    {lattice: 0.7556, linear_svm: 0.7529, gaussian_svm: 0.6818,
     tree: 0.7046, adaboost: 0.7539, pm_svm: 0.7548}
  accuracy_sd:
    {lattice: 0.0180, linear_svm: 0.0198, gaussian_svm: 0.0479,
     tree: 0.0147, adaboost: 0.0182, pm_svm: 0.0188}
