"""A variable's distribution, or a decision's loss, as text for the side panel."""

from bnlang.language.writer import statement
from bnlang.model.network import Network

_MOST_LINES = 400


def definition_of(network: Network, name: str) -> dict[str, str]:
    """The `text` as written and its `place`. An imported file has no such text, so it is put into the language."""
    span = (
        network.decisions[name].span if name in network.decisions else network.nodes[network.variable(name).name].span
    )
    if network.source is not None and span is not None:
        text, place = span.text, f"line {span.line}"
    else:
        text, place = statement(network, name) if name in network.nodes else "", "in bnlang's syntax"
    lines = text.split("\n")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"# ...and {len(lines) - _MOST_LINES:,} more lines"]
    return {"text": "\n".join(lines), "place": place}
