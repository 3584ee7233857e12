"""The one way up to the views. A notebook asks an object to show itself, and networks and answers lie below them."""

from importlib import import_module
from typing import Any


def notebook_view(name: str, shown: object) -> Any:
    """Call the function of that name in `views.notebook`, which is imported only now."""
    return getattr(import_module("bnlang.views.notebook"), name)(shown)
