"""One file for each kind of distribution."""
