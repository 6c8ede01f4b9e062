# The simulation of the Lattice-SVM paper's equation 28. The report draws the true surface beside
# the recovered one.
data:
  simulation: {kind: bowl, rows: 5000}
model:
  kind: lattice
  loss: hinge
  alpha: 0.01
  class_weight: balanced # Unweighted, the optimum predicts one class for every row.
  default_shape: convex
  n_knots: 101 # every percentile, with both ends
evaluation: {folds: 10}
seed: 0
