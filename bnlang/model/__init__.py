"""The immutable network: variables, distributions and the graph. Knows no syntax and runs no query."""
