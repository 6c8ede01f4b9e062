"""The models that the papers compare with, or refit on selected features."""
