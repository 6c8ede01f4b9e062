"""Lattice models against EBM, pyGAM and LightGBM on public tables. Run `make accuracy`."""
