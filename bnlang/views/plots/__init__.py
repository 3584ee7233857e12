"""Plots on Matplotlib, one kind to a file. `plot.py` chooses among them; it and `boundaries.py` load without it."""
