"""From files and folders to tables."""
