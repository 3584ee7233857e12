"""Runs one plan over many rows of data at once: for scoring, and for the E-step of learning."""
