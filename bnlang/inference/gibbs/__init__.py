"""Blocked Gibbs sampling, which gives an answer only when its chains show that they have converged."""
