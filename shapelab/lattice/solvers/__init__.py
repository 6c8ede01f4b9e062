"""The exact solver, and the Lattice-SVM paper's Pegasos."""
