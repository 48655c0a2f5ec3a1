"""A trained model at work on new rows: its answers, their order and reasons, and drift."""
