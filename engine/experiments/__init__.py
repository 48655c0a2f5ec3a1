"""Cross-validation, comparison and search."""
