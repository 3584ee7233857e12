"""Runs a plan with NumPy and BLAS. Nothing is compiled, so it suits a first query and very large tables."""
