"""The experiments of the BoUTS paper."""
