"""One writer for each export format. The arithmetic is described once, in `stages`, and each translates it."""
