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
baselines: [linear_svm, gaussian_svm, tree, adaboost, pm_svm, monotone_lightgbm, pegasos_stepwise]
evaluation: {folds: 10}
seed: 0
published: # the paper's Tables 3 and 4
  rows: 683
  features: 9
  classes: 2
  accuracy:
    {lattice: 0.9723, linear_svm: 0.9664, gaussian_svm: 0.9664,
     tree: 0.9253, adaboost: 0.9605, pm_svm: 0.9605}
  accuracy_sd:
    {lattice: 0.0210, linear_svm: 0.0206, gaussian_svm: 0.0181,
     tree: 0.0357, adaboost: 0.0217, pm_svm: 0.0265}
