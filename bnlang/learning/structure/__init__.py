"""Finding a model's structure from data alone. Its numbers are left to `learn`."""
