"""Draws the real variables, given the discrete ones and any measurements."""

from collections.abc import Mapping

import numpy as np

from bnlang.inference.gaussian.measured import Measured
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.gaussian.solved import Solved
from bnlang.inference.gaussian.splitting import pieces_for
from bnlang.inference.numbered import Numbered
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.normal import Normal


def draw_reals(
    measured: Measured, states: Mapping[str, Ints], count: int, rng: np.random.Generator
) -> dict[str, Floats]:
    """Matheron's rule: a draw that ignores the measurements, moved by how far they shift its conditional mean."""
    network = measured.network
    model, reals = network.derived(Numbered), network.derived(Reals)
    if not reals.names:
        return {}
    known = {name: np.full(count, value) for name, value in measured.values.items()}
    drawn = {name: known[name] for name in measured.forced}
    for node in map(network.nodes.__getitem__, network.order):
        if isinstance(node.distribution, Normal) and node.name not in drawn:
            parents = [states[parent] if parent in states else drawn[parent] for parent in node.parents]
            for name, column in zip(node.group, node.distribution.draw(parents, count, rng).T, strict=True):
                drawn.setdefault(name, np.ascontiguousarray(column))
    if count and len(measured.forced) < len(known):
        seen, forced = ({reals.number[name] for name in names} for names in (known, measured.forced))
        for piece in pieces_for(reals, seen, seen, set(range(len(reals.names))) - seen, forced):
            parents_known = {parent: states[model.names[parent]] for parent in piece.discrete}
            means = []
            for values in (known, drawn) if piece.wanted else ():
                lines = [values[reals.names[v]] if v in seen else np.full(count, np.nan) for v in piece.reals]
                means.append(Solved(piece, model.sizes, parents_known, np.array(lines)).mixed(np.ones((1, count)))[0])
            for line, variable in enumerate(piece.wanted):
                drawn[reals.names[variable]] += means[0][line] - means[1][line]
    return drawn | known
