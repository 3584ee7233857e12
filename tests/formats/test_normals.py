import pytest
from pytest import approx

import bnlang

HUGIN = """
net { }
node K { states = ("a" "b"); }
continuous node X { }
continuous node Y { }
potential (K) { data = (0.25 0.75); }
potential (X) { data = normal(1, 4); }
potential (Y | X K) { data = (normal(-X + 2E-1, 0.5)  % K=a
                              normal(3 - 0.5 * X, 2)); }
"""


def loaded(tmp_path, text):
    (tmp_path / "model.net").write_text(text)
    return bnlang.load(tmp_path / "model.net")


def test_hugin_gives_a_linear_mean_and_a_variance(tmp_path):
    node = loaded(tmp_path, HUGIN).nodes["Y"]
    normal = node.distribution
    assert node.parents == ("K", "X")
    assert [array.ravel().tolist() for array in (normal.intercepts, normal.slopes, normal.covariances)] == [
        [0.2, 3],
        [-1, -0.5],
        [0.5, 2],
    ]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("3 - 0.5 * X", "X * X", "not a linear function"),
        ("3 - 0.5 * X", "3 + Q", "not a linear function"),
        ("X, 2)", "X, 0)", "no variance"),
        ("normal(3 - 0.5 * X, 2)", "", "needs 2 normal distributions"),
        ("normal(1, 4)", "(0.5 0.5)", "expected normal"),
        ("potential (K)", "potential (K | X)", "K is discrete"),
    ],
)
def test_mistakes_are_located(tmp_path, old, new, message):
    with pytest.raises(bnlang.Error, match=rf"model.net:\d+:\d+: .*{message}"):
        loaded(tmp_path, HUGIN.replace(old, new))


def test_a_joint_normal_becomes_a_chain_with_the_same_answers(tmp_path):
    network = bnlang.load("petals")
    with pytest.warns(bnlang.Notice, match="no joint normals"):
        bnlang.save(network, tmp_path / "petals.net")
    bnlang.convert(tmp_path / "petals.net", tmp_path / "petals.bn")
    before, after = (
        bnlang.infer(each, given={"Width": 1.6}) for each in (network, bnlang.load(tmp_path / "petals.bn"))
    )
    assert after.log_evidence == approx(before.log_evidence)
    assert after.moments["Weight"] == approx(before.moments["Weight"])


@pytest.mark.parametrize("suffix", ["bif", "xdsl", "xml", "uai"])
@pytest.mark.parametrize("model, message", [("petals", "real variables: Length"), ("lotto", "the decision Pay")])
def test_other_formats_refuse_by_name(tmp_path, suffix, model, message):
    with pytest.raises(bnlang.Error, match=f"cannot hold {message}"):
        bnlang.convert(model, tmp_path / f"model.{suffix}")
