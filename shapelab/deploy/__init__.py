"""From a saved model to production: scoring files, scorecards, SQL and the proof of shapes."""
