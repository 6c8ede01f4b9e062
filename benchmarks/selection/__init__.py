"""How often BoUTS selects the right features, and how steadily."""
