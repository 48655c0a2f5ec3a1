"""The Runs tab: past runs side by side, the search, and cross-validation."""
