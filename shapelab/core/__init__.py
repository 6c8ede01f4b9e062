"""What every other package builds on: errors, validation, compilation and the stored formats."""
