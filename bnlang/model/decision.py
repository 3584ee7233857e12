"""A choice among actions, and what each costs."""

from dataclasses import dataclass, field

from bnlang.base.source import Span
from bnlang.model.arrays import Floats, frozen
from bnlang.model.variable import Domain


@dataclass(frozen=True, eq=False)
class Decision:
    """`losses` has an axis for each of the discrete variables in `parents`, and then one for the actions.

    It is empty while any of those variables has an open domain. No variable depends on a decision.
    """

    name: str
    actions: Domain
    parents: tuple[str, ...]
    losses: Floats
    description: str = ""
    span: Span | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        frozen(self.losses)
