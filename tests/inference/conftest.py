import pytest

import bnlang
from bnlang.inference.reuse import Reuse


@pytest.fixture(params=["enumerate", "tailored", "standing"])
def ask(request, monkeypatch):
    """`infer`, through each of the three exact engines."""
    if request.param == "tailored":
        monkeypatch.setattr(Reuse, "note", lambda *_: None)

    def ask(net, *targets, **options):
        net = bnlang.parse(net) if isinstance(net, str) else net
        if request.param == "standing":
            for _ in range(8):
                bnlang.infer(net, method="exact", do=options.get("do"))
        method = "enumerate" if request.param == "enumerate" else "exact"
        return bnlang.infer(net, targets or None, method=method, **options)

    return ask


@pytest.fixture(params=["tailored", "standing"])
def ask_plan(request):
    """For networks too large to enumerate."""

    def ask(text, *targets, **options):
        net = bnlang.parse(text)
        for _ in range(2 * (request.param == "standing")):
            bnlang.infer(net, method="exact")
        return bnlang.infer(net, targets or None, method="exact", **options)

    return ask
