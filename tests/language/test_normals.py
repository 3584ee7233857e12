import pickle

import numpy as np
import pytest
from pytest import approx

import bnlang
from bnlang.language.writer import write


def normal_of(text, name):
    node = bnlang.parse(text).nodes[name]
    return node, node.distribution


def test_members_of_a_group_share_one_distribution():
    nodes = bnlang.load("petals").nodes
    assert nodes["Length"].distribution is nodes["Width"].distribution
    assert (nodes["Width"].group, nodes["Weight"].group, nodes["Kind"].group) == (
        ("Length", "Width"),
        ("Weight",),
        ("Kind",),
    )
    assert nodes["Width"].distribution.covariances[1].tolist() == [[0.30, 0.05], [0.05, 0.08]]


def test_a_mean_is_linear_in_real_parents_and_any_formula_of_discrete_ones():
    node, normal = normal_of(
        """
        var X, Z, Y : real; var On : bool; var Dose : 1..3
        X, Z ~ normal(0, 1); On, Dose ~ uniform
        Y | X ~ normal(mean: (if On then Dose * X else 1 - Z) / 2 - -Dose ^ 2, sd: 1 + On)
        """,
        "Y",
    )
    assert node.parents == ("On", "Dose", "X", "Z")
    assert normal.intercepts[:, 0].tolist() == [1, 4, 9, 1.5, 4.5, 9.5]
    assert normal.slopes[:, 0].tolist() == [[0.5, 0], [1, 0], [1.5, 0], *[[0, -0.5]] * 3]
    assert normal.covariances[:, 0].tolist() == [4, 4, 4, 1, 1, 1]


def test_rows_match_discrete_parents_and_may_mix_diagonal_and_full():
    _, normal = normal_of(
        """
        var K : {a, b, c}; var X, Y[2] : real
        K ~ uniform; X ~ normal(0, 1)
        (Y) | X, K ~ table {
            b -> normal(mean: [1, 2] * X, cov: [[2, 1], [1, 2]])
            else -> if K == a then normal(mean: 0, sd: [1, 3]) else normal(mean: 5, cov: [4, 5], diagonal: true)
        }
        """,
        "Y[1]",
    )
    assert normal.covariances.tolist() == [[[1, 0], [0, 9]], [[2, 1], [1, 2]], [[4, 0], [0, 5]]]
    assert normal.slopes[:, :, 0].tolist() == [[0, 0], [1, 2], [0, 0]]


def test_a_wide_diagonal_is_not_held_as_a_square():
    _, normal = normal_of("var X[20000] : real\n(X) ~ normal(mean: ?, cov: ?, diagonal: true)", "X[7]")
    assert normal.covariances.shape == (1, 20000) and not normal.is_learned


def test_draws_have_the_stated_moments():
    _, normal = normal_of(
        """
        var K : bool; var X, A, B : real
        K ~ 0.5; X ~ normal(0, 1)
        (A, B) | K ~ table { true -> normal(0, 1); false -> normal(mean: [1 + 2 * X, -X], cov: [[2, 1], [1, 3]]) }
        """,
        "A",
    )
    count = 40_000
    drawn = normal.draw([np.ones(count, np.int8), np.full(count, 3.0)], count, np.random.default_rng(0))
    assert drawn.mean(axis=0) == approx([7, -3], abs=0.04)
    assert np.cov(drawn.T) == approx(np.array([[2, 1], [1, 3]]), abs=0.08)


def test_a_measurement_can_be_observed():
    assert bnlang.parse("var X[2] : real\nX ~ normal(0, 1)\nobserve X = [-1.5, 1/4]").observed == {
        "X[1]": -1.5,
        "X[2]": 0.25,
    }


def test_an_open_domain_loads_unlearned_with_its_links():
    network = bnlang.parse("var A : ?; var B, C : bool\nA ~ ?\nB ~ if A == x then 0.1 else 0.2\nC | B ~ 0.5")
    assert network.variables["A"].domain.is_open and network.nodes["B"].parents == ("A",)
    assert bnlang.check(network).unlearned == ("A", "B")


@pytest.mark.parametrize(
    "loss",
    [
        "loss Pay = if Pay < Ticket then 30 else Pay - Ticket",
        "loss Pay | Ticket = table { 5 -> [0, 15, 95]; 20 -> [100: 80, 20: 0, 5: 30]; else -> 30 * (Pay < 100) }",
        "loss Pay | Pay, Ticket = table { 5, 20 -> 30; {5, 20}, 100 -> 30; else -> Pay - Ticket }",
    ],
)
def test_a_loss_as_a_formula_or_a_table(loss):
    network = bnlang.parse(f"var Ticket : {{5, 20, 100}}\ndecision Pay : {{5, 20, 100}}\nTicket ~ uniform\n{loss}")
    assert list(network.variables) == ["Ticket"] and network.decisions["Pay"].parents == ("Ticket",)
    assert network.decisions["Pay"].losses.tolist() == [[0, 15, 95], [30, 0, 80], [30, 30, 0]]


@pytest.mark.parametrize("name", ["petals", "lotto"])
def test_new_text_and_pickles_hold_the_same_model(name):
    network = bnlang.load(name)
    for again in bnlang.parse("".join(write(network.with_nodes([])))), pickle.loads(pickle.dumps(network)):
        assert bnlang.infer(again).to_dict() == bnlang.infer(network).to_dict()
