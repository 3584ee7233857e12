"""Rows of data: read from files and frames in a model's terms, and written back."""
