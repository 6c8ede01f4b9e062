"""BoUTS: boosted selection of universal and task-specific features."""
