"""From YAML to validated, frozen configs."""
