"""Questions beyond marginals, one to a file."""
