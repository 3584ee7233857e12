"""From data to numbers, in three steps: count, estimate, and write back into the model's own text."""
