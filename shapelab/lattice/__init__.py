"""Lattice-SVM: additive piecewise-linear models with guaranteed shapes."""
