"""Forecasting: a dated table is cut into windows of the past, and an ordinary network learns the steps ahead."""
