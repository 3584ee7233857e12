"""What a model's text says about its variable Y, found without the engine."""

import bnlang


def distribution(text):
    return bnlang.parse(text).nodes["Y"].distribution


def table(text):
    network = bnlang.parse(text)
    return network.nodes["Y"].distribution.dense(network.parent_sizes("Y"))
