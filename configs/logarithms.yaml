# The simulation of the Lattice-SVM paper's equation 29. The report draws the true surface beside
# the recovered one.
data:
  simulation: {kind: logarithms, rows: 5000}
model:
  kind: lattice
  loss: hinge
  alpha: 0.01
  class_weight: balanced # Unweighted, the optimum predicts one class for every row.
  default_shape: concave increasing
  n_knots: 21 # every fifth percentile, with both ends
evaluation: {folds: 10}
seed: 0
