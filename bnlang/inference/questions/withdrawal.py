"""An event's probability with each finding withdrawn in turn, from two passes of one plan.

P(evidence) is linear in each factor. So the gradient for a finding's factor, times a factor that says nothing, is the
total without that finding.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bnlang.inference.findings import Findings
from bnlang.inference.gaussian.measured import Measured
from bnlang.inference.gaussian.reals import Reals
from bnlang.inference.numbered import Numbered
from bnlang.inference.outcome import Impossible, TooLarge
from bnlang.inference.planning.reduction import Reduced
from bnlang.inference.tailored import Tailored
from bnlang.model.arrays import Floats, Mask
from bnlang.model.factor import Factor
from bnlang.model.network import Network

# Dividing out a density that spans more than this, in logarithms, would cost digits.
_WIDEST_DENSITY = 1e4


def chances_without(
    network: Network, findings: Findings, names: Sequence[str], target: int, event: Mask, memory: int
) -> dict[str, float]:
    """By name, for the findings that allow it. Each of the others needs a query of its own."""
    model, families = network.derived(Numbered), network.derived(Reals).family.values()
    above_reals = {parent for family in families for parent in family.discrete}
    opened = {model.number[name] for name in names if name in model.number} - above_reals
    # By name: the factor to track, and the logarithms of what stands in its place once the finding is withdrawn.
    swaps: dict[str, tuple[Factor, Floats | float]] = {
        model.names[variable]: (Factor((variable,), _likelihood(model, findings, variable)), 0.0) for variable in opened
    }
    swaps |= _density_swaps(findings, names)
    rest = findings.only(set(findings.evidence) - opened)
    tracked = [Factor((target,), event.astype(np.float64)), *(factor for factor, _ in swaps.values())]
    with suppress(TooLarge, Impossible):
        reduced = Reduced.of(model, rest, findings.relevant(model, [(target,)]))
        plan = Tailored(reduced, [], memory, is_thorough=False, tracked=tracked)
        totals = []
        for side in (event, ~event):
            log_total, gradients = plan.log_gradients(side.astype(np.float64))
            pairs = zip(gradients, swaps.values(), strict=True)
            totals.append(log_total + np.array([np.logaddexp.reduce(own + swap, None) for own, (_, swap) in pairs]))
        return dict(zip(swaps, np.exp(totals[0] - np.logaddexp(*totals)).tolist(), strict=True))
    return {}


def _likelihood(model: Numbered, findings: Findings, variable: int) -> Floats:
    if variable in findings.likelihoods:
        return findings.likelihoods[variable]
    return np.asarray(np.arange(model.sizes[variable]) == findings.states[variable], np.float64)


def _density_swaps(findings: Findings, names: Sequence[str]) -> dict[str, tuple[Factor, Floats]]:
    """A measurement that is linked to no other real variable is withdrawn by dividing its own density out."""
    if findings.measured is None:
        return {}
    network, values = findings.measured.network, findings.measured.values
    reals = network.derived(Reals)
    linked = {v for f in reals.family.values() if len(f.members + f.inputs) > 1 for v in f.members + f.inputs}
    swaps = {}
    for name in names:
        if name in values and reals.number[name] not in linked:
            _, factors = Measured(network, {name: values[name]}).likelihood(findings.states)
            scope, logs = factors[0] if factors else ((), np.zeros(()))
            if np.ptp(logs) < _WIDEST_DENSITY:
                swaps[name] = Factor(scope, np.ones(logs.shape)), -np.squeeze(logs)
    return swaps
