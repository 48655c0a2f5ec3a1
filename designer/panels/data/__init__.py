"""The Data panel: the table, its columns, its split and how it was read."""
