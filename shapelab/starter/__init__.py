"""From a user's tables to a commented first config."""
