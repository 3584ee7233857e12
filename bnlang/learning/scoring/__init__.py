"""Applying a model to rows: predictions, and how good they are."""
