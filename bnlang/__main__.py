"""`python -m bnlang`."""

from bnlang.cli.main import start

start()
