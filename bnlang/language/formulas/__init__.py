"""Formulas: names resolved and constants folded, then values worked out over grids of parent states."""
