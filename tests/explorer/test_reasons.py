"""The side panel's reasons."""

import bnlang
from bnlang.views.explorer.reasons import reasons_for


def test_a_row_may_cover_several_states():
    network = bnlang.parse("""
    var Wear : {none, some, much}
    var Noise : bool
    Wear ~ uniform
    Noise | Wear ~ table { {some, much} -> 0.8; else -> 0.1 }
    """)
    numbers = reasons_for(network, "Noise", None, {}, {})["tables"][-1]["lines"]
    assert {"= true | Wear = some or much", "= true | else"} <= {detail for _, detail, _ in numbers}
