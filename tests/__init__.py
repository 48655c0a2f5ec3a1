"""A regular package, or the stray `tests` folders that some of the benchmarks' peers install would hide this one."""
