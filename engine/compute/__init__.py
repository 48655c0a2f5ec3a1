"""Kernels, the programs made of them, and the threads that run those."""
