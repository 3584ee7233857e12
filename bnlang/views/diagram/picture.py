"""A diagram as bytes, for a page or a notebook."""

import tempfile
from pathlib import Path
from typing import Any

from bnlang.model.network import Network
from bnlang.views.diagram.draw import draw


def picture(network: Network, kind: str, **options: Any) -> bytes:
    """What `draw` would save, with these options, in a file whose extension is `kind`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"diagram.{kind}")
        draw(network, path, **options)
        return path.read_bytes()
