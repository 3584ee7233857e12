"""A network's second query stops to compile a plan. A view that asks only now and then asks a copy, and never waits."""

from bnlang.model.network import Network


def unqueried(network: Network) -> Network:
    """The same model, sharing its tables but none of its plans."""
    return network.with_nodes([])
