"""The command line. It only parses and prints; each command calls the Python function of the same name."""
