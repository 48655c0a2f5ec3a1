"""The open document, its undo commands and its background jobs."""
