"""Checking a model, and what is said about a sound one."""

from typing import NamedTuple

from bnlang.base.errors import listing
from bnlang.base.files import PathLike
from bnlang.formats.files import load
from bnlang.model.network import Network
from bnlang.views.wording import counted, one_line


class Summary(NamedTuple):
    """`unlearned` names the variables whose numbers are still `?`."""

    variables: int
    links: int
    unlearned: tuple[str, ...]

    def __str__(self) -> str:
        size = f"{counted(self.variables, 'variable')}, {counted(self.links, 'link')}"
        return f"{size}; not learned yet: {one_line(listing(self.unlearned, 5))}" if self.unlearned else size


def check(model: PathLike | Network) -> Summary:
    """Read a model, given as a path or a bundled name, and sum it up. A fault raises an `Error` that lists them all."""
    network = model if isinstance(model, Network) else load(model)
    nodes = network.nodes.values()
    return Summary(
        variables=len(nodes),
        links=sum(len(node.parents) for node in nodes),
        unlearned=tuple(node.name for node in nodes if not node.distribution.is_learned),
    )
