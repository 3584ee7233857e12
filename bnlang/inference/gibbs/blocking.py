"""Chooses which variables move together."""

import heapq
import itertools
import math
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from bnlang.inference.gibbs.block import Block
from bnlang.inference.gibbs.field import Field, connected_parts
from bnlang.model.arrays import Floats
from bnlang.model.factor import Highest

_NEAR_ZERO = 0.005
_MOST_OVERLAP = 6


class Blocking:
    """A bond is the free scope of a table or gate. It is a tie if zeros or near-zeros forbid changing it piecemeal."""

    def __init__(self, field: Field, fixed: Collection[int] = ()) -> None:
        """The `fixed` variables are never moved."""
        self._field = field
        bonds = [(table.scope, len(table.scope) > 1 and _table_ties(table.logs)) for table in field.tables]
        for gate in field.gates:
            bonds.append((tuple(v for v in (gate.child, *gate.effects) if field.sizes[v] > 1), _gate_ties(gate)))
        bonds = [(tuple(v for v in scope if v not in fixed), is_tie) for scope, is_tie in bonds]
        self._bonds = [(scope, is_tie) for scope, is_tie in bonds if len(scope) > 1]
        self._bonds_of: dict[int, list[int]] = defaultdict(list)
        for bond, (scope, _) in enumerate(self._bonds):
            for variable in scope:
                self._bonds_of[variable].append(bond)

    def ties_only(self, budget: float, most: float) -> list[Block] | None:
        """A block for each group of tied variables, or None if one of them costs more than the budget."""
        blocks = []
        for members in connected_parts(scope for scope, is_tie in self._bonds if is_tie):
            blocks.append(Block(self._field, members, min(budget + 50 * len(members), most)))
            if not blocks[-1].fits:
                return None
        return blocks

    def everything(self, budget: float, keep_time: Callable[[], None]) -> list[Block]:
        """Overlapping blocks, each as large as the budget allows, which hold every variable and nearly every bond."""
        rng = random.Random(0)
        blocks: list[Block] = []
        covered: set[int] = set()
        held: set[int] = set()
        shuffled = rng.sample(range(len(self._bonds)), len(self._bonds))
        room, guess = _MOST_OVERLAP * len(self._bonds_of), 16
        for bond in sorted(shuffled, key=lambda bond: not self._bonds[bond][1]):
            scope = self._bonds[bond][0]
            while not covered.issuperset(scope) or (bond not in held and room > 0):
                keep_time()
                seed = sorted(scope, key=lambda variable: (variable in covered, rng.random()))
                block = self._largest(self._outward(seed, rng), budget, guess)
                members = set(block.members if block else seed[:1])
                covered |= members
                room, guess = room - len(members), max(2, len(members))
                touched = {other for member in members for other in self._bonds_of[member]}
                held |= {bond} | {other for other in touched if members.issuperset(self._bonds[other][0])}
                blocks += [block] if block else []
        return blocks

    def _outward(self, seed: list[int], rng: random.Random) -> Iterator[int]:
        """Variables by distance from the seed, following ties before other bonds."""
        pending = [(False, 0, float(position), variable) for position, variable in enumerate(seed)]
        seen: set[int] = set()
        followed: set[int] = set()
        while pending:
            _, distance, _, variable = heapq.heappop(pending)
            if variable not in seen:
                seen.add(variable)
                yield variable
                for bond in self._bonds_of[variable]:
                    if bond not in followed:
                        followed.add(bond)
                        scope, is_tie = self._bonds[bond]
                        turn = rng.random()
                        for other in scope:
                            heapq.heappush(pending, (not is_tie, distance + 1, turn, other))

    def _largest(self, outward: Iterator[int], budget: float, guess: int) -> Block | None:
        """Doubles and then bisects the number of variables taken, to within a tenth."""
        variables: list[int] = []
        best, fitting, too_many = None, 1, math.inf
        while too_many - fitting > max(1, fitting // 10):
            count = max(guess, 2 * fitting) if too_many == math.inf else (fitting + int(too_many)) // 2
            variables += itertools.islice(outward, max(0, count - len(variables)))
            block = Block(self._field, variables[:count], budget)
            if not block.fits:
                too_many = len(block.members)
            elif count > len(variables):
                return block
            else:
                best, fitting = block, count
        return best


def _table_ties(logs: Floats) -> bool:
    """Whether an entry stays near zero once each variable's own preferences are divided out."""
    if logs.min() == -math.inf:
        return True
    for axis in range(logs.ndim):
        logs = logs - logs.max(axis=tuple(other for other in range(logs.ndim) if other != axis), keepdims=True)
    return bool(logs.min() < math.log(_NEAR_ZERO))


def _gate_ties(gate: Highest) -> bool:
    """A hidden effect is tied to its causes if it hardly ever comes without one, or hardly ever fails to follow one."""
    if len(gate.level_of_state) == 1:
        return False
    return bool(gate.leak.min() < _NEAR_ZERO or any(e[:, 0].min() < _NEAR_ZERO for e in gate.effects.values()))
