"""A table made ready for training: its profile, the roles of its columns and its split."""
