"""Readers that turn a model made elsewhere into blocks."""
