"""Lattice models: sums of piecewise-linear terms with guaranteed shapes."""
