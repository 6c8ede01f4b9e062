"""Plan jobs, run them and store their rows."""
