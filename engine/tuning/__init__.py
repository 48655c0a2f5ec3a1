"""Search, cross-validation and the comparison of runs."""
