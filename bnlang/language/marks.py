"""Where the numbers that data can update stand in the text. The reader notes this when it reads for learning."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bnlang.base.source import Span
from bnlang.language.syntax import tree
from bnlang.model.arrays import Floats, Ints
from bnlang.model.distributions.base import Distribution
from bnlang.model.distributions.normal import Normal
from bnlang.model.network import Node
from bnlang.model.variable import Variable


class Mark(NamedTuple):
    """The text that stands for some rows of a table, or for some weights of a noisy-OR.

    One prior may stand for a row for each combination of the parents in `over`, or for a weight for each of
    `causes`. `when` says which states of the parents lead here.
    """

    span: Span
    positions: range
    when: str = ""
    over: tuple[Variable, ...] = ()
    causes: tuple[str, ...] = ()
    is_unnamed: bool = False


class Argument(NamedTuple):
    """A normal's mean or its spread: the text, and the cases behind it, which are infinite if it is fixed."""

    text: str
    worth: float


class Bell(NamedTuple):
    """What one `normal(...)` says besides its numbers.

    `regressors` are the real parents that the mean reads, as written. `parents` has their mean and covariance in the
    cases behind the mean. `smoothing` has the variances of the one extra case within a covariance that began as `?`.
    """

    span: Span
    mean: Argument
    spread: Argument
    is_diagonal: bool
    is_shared: bool
    regressors: tuple[str, ...]
    parents: tuple[Floats, Floats] | None
    smoothing: Floats | None


class NormalMark(NamedTuple):
    """A `normal(...)`, the combinations that it covers, and its regressors' positions among the real parents."""

    bell: Bell
    combinations: Ints
    columns: list[int]
    when: str
    over: tuple[Variable, ...]


class Site(NamedTuple):
    """One target of one statement, with its node in every pass of the loops around it. These learn as one."""

    statement: tree.Definition
    target: str
    nodes: list[Node]


@dataclass
class Marks:
    """With `refit`, plain numbers are read as `?` that start from those numbers: their worth is 0."""

    refit: bool = False
    discrete: dict[Distribution, list[Mark]] = field(default_factory=dict)
    normal: dict[Normal, list[NormalMark]] = field(default_factory=dict)
    sites: dict[tuple[int, str], Site] = field(default_factory=dict)
    open_declarations: list[tree.Declaration] = field(default_factory=list)

    def add_node(self, statement: tree.Definition, target: str, node: Node) -> None:
        self.sites.setdefault((statement.span.start, target), Site(statement, target, [])).nodes.append(node)
