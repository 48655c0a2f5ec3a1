"""The canvas on which blocks are wired."""
