"""A small text language for Bayesian networks, and its engine."""

from bnlang.base.errors import Error, Notice
from bnlang.model.network import Network

__all__ = ["Error", "Network", "Notice"]
