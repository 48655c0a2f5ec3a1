"""The arithmetic that several blocks share, and the lanes that collect its calls."""
