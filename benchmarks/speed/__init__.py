"""Times shapelab and its peers in one run. See docs/speed.md."""
