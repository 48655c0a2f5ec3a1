"""Our own formats: model and project files."""
