"""Select features for several tasks, then fit a lattice model per task on them."""
