"""Checks on the networks and names that Python callers pass."""

from collections.abc import Iterable

from bnlang.base.errors import fault
from bnlang.model.network import Network


def require_network(network: object) -> None:
    if not isinstance(network, Network):
        raise fault(
            f"the first argument must be a network, but this is of type {type(network).__name__}",
            hint="get one from bnlang.load(path) or bnlang.parse(text)",
        )


def names_in(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """One name, several or none, as a tuple."""
    if isinstance(names, str):
        return (names,)
    try:
        listed = () if names is None else tuple(names)
        hash(listed)  # Refuses a list within the list, without a loop on the path of repeated queries.
    except TypeError:
        raise fault(f"expected a variable's name or a list of names, but found {names!r:.60}") from None
    return listed
