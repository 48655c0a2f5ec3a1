"""Scores, baselines, the verdict and importance."""
