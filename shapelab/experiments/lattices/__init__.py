"""The experiments on lattice models: cross-validation, sweeps and what a report shows."""
