"""The list of blocks to drag onto the canvas."""
