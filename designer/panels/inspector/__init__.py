"""The settings of the selection, or of training."""
