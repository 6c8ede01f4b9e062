"""The experiments of the Lattice-SVM paper."""
