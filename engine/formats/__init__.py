"""Model and project files, exports and imports."""
