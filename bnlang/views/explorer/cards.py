"""The card of each variable and decision: what is on it and how large it is, whatever the evidence."""

from typing import Literal, NamedTuple

from bnlang.base.errors import display_width, listing
from bnlang.model.decision import Decision
from bnlang.model.network import Network, Node
from bnlang.model.variable import Variable
from bnlang.views.diagram.scene import gate, is_determined

MOST_ROWS = 24
_MOST_SUGGESTED_STATES = 1000

# In pixels, as in static/diagram.css.
_FRAME, _ROW, _FIELD, _HISTOGRAM = 40, 20, 30, 52
_TITLE_LETTER, _TITLE_EXTRA = 8.4, 78
_STATE_LETTER, _BAR_AND_NUMBER = 7.4, 142
_NARROWEST, _WIDEST = 176, 380
_WIDE_LETTERS = 0.25  # How much more room capitals take.

Kind = Literal["states", "histogram", "real", "decision"]


class Card(NamedTuple):
    """A "histogram" has too many states for a row each. `gate` names a distribution that is out of the usual."""

    name: str
    kind: Kind
    states: tuple[str, ...]
    parents: tuple[str, ...]
    description: str
    gate: str = ""
    has_note: bool = False

    @property
    def rows(self) -> tuple[str, ...]:
        return self.states if self.kind in ("states", "decision") else ()

    @property
    def width(self) -> int:
        title = _letters(self.name) * _TITLE_LETTER + _TITLE_EXTRA
        row = max(map(_letters, self.rows), default=8) * _STATE_LETTER + _BAR_AND_NUMBER
        return round(min(max(title, row, _NARROWEST), _WIDEST))

    @property
    def height(self) -> int:
        lines = len(self.rows) + self.has_note + bool(self.gate)
        return _FRAME + _ROW * lines + {"real": _FIELD, "histogram": _FIELD + _HISTOGRAM}.get(self.kind, 0)


def _letters(text: str) -> float:
    return display_width(text) + _WIDE_LETTERS * sum(letter.isupper() or letter in "mw" for letter in text)


def cards_of(network: Network) -> list[Card]:
    variables = [_variable_card(network, variable) for variable in network.variables.values()]
    return variables + [_decision_card(decision) for decision in network.decisions.values()]


def _variable_card(network: Network, variable: Variable) -> Card:
    node, domain = network.nodes[variable.name], variable.domain
    kind: Kind = "real" if domain.is_real else "histogram" if len(domain) > MOST_ROWS else "states"
    return Card(
        variable.name,
        kind,
        domain.states[:_MOST_SUGGESTED_STATES],
        node.parents,
        variable.description,
        gate=_gate(node),
        has_note=kind != "states" or domain.numbers is not None,
    )


def _gate(node: Node) -> str:
    if partners := [name for name in node.group if name != node.name]:
        return f"jointly with {listing(partners, 3)}"
    return "determined" if is_determined(node) else gate(node)


def _decision_card(decision: Decision) -> Card:
    actions = decision.actions.states
    rows = actions if len(actions) <= MOST_ROWS else ()
    return Card(decision.name, "decision", rows, decision.parents, decision.description, has_note=True)
