"""Cuts the real variables that a question needs into pieces, at the ones that are always measured."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from bnlang.inference.gaussian.features import Features
from bnlang.inference.gaussian.linked import Linked
from bnlang.inference.gaussian.piece import Piece
from bnlang.inference.gaussian.reals import Family, Reals
from bnlang.inference.planning.plan import Scope


def pieces_for(
    reals: Reals,
    measured: Collection[int],
    complete: Collection[int],
    wanted: Collection[int],
    forced: Collection[int] = (),
) -> list[Piece]:
    """Of the `measured` variables, those in `complete` are never blank; those in `forced` were set, not observed."""
    families = reals.families_above([*measured, *wanted], forced)
    features: dict[Scope, list[Family]] = defaultdict(list)
    pieces: list[Piece] = []
    for part in _connected(families, complete):
        first = part[0]
        if len(part) == len(first.members) == 1 and not first.inputs:
            features[first.discrete].append(first)
        else:
            pieces.append(Linked(part, wanted, complete))
    return [*(Features(own, wanted, complete) for own in features.values()), *pieces]


def _connected(families: Sequence[Family], complete: Collection[int]) -> Iterator[list[Family]]:
    holders: dict[int, list[int]] = defaultdict(list)
    for number, family in enumerate(families):
        for variable in family.members + family.inputs:
            if variable not in complete:
                holders[variable].append(number)
    seen: set[int] = set()
    for start in range(len(families)):
        if start not in seen:
            seen.add(start)
            part = [start]
            for number in part:
                for variable in families[number].members + families[number].inputs:
                    fresh = [other for other in holders.pop(variable, ()) if other not in seen]
                    seen.update(fresh)
                    part += fresh
            yield [families[number] for number in sorted(part)]
