"""Where jobs run, and how their results are named and kept."""
