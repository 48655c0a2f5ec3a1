"""Other formats out. A prediction is traced once, and each format translates the trace."""
