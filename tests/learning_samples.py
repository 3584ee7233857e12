"""Short ways to learn in a test."""

from itertools import pairwise

import polars as pl

import bnlang


def learn(model, data, **options):
    """The model is text or a network, and the data a frame or its columns."""
    network = bnlang.parse(model) if isinstance(model, str) else model
    return bnlang.learn(network, pl.DataFrame(data, nan_to_null=True), **options)


def table_of(network, name):
    return network.nodes[name].distribution.dense(network.parent_sizes(name))


def never_falls(trace):
    return all(later >= earlier - 1e-9 * abs(earlier) for earlier, later in pairwise(trace))
