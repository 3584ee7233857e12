import pytest

import bnlang


@pytest.fixture
def load(tmp_path):
    """Load text, or bytes, as a file with the given extension."""

    def load_text(suffix, content):
        path = tmp_path / f"model.{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return bnlang.load(path)

    return load_text
