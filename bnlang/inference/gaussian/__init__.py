"""Exact inference over real variables. To the discrete engines, measurements are only factors over discrete parents."""
