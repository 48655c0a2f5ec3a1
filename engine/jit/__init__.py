"""All that touches Numba or LLVM: compiling, caching, loading and running kernels."""
