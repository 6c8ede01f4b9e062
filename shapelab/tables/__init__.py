"""From files to tasks, and from tasks to splits."""
