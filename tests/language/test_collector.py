"""Reading rests Python's collector, and leaves it as it was found."""

import gc

import pytest

import bnlang


@pytest.mark.parametrize("was_enabled", [True, False])
def test_the_collector_is_left_as_it_was_even_after_a_mistake(was_enabled):
    (gc.enable if was_enabled else gc.disable)()
    try:
        with pytest.raises(bnlang.Error):
            bnlang.parse("var Rain : bool")
        assert gc.isenabled() == was_enabled
    finally:
        gc.enable()
