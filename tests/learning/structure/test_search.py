import itertools
import math
from collections import Counter

import networkx
import numpy as np
import polars as pl
import pytest
from pytest import approx

import bnlang
from bnlang.learning.structure import cells as cells_module
from bnlang.learning.structure.cells import Cells
from bnlang.learning.structure.orders import anneal, best_sets
from bnlang.learning.structure.packed import NO_SETS, parents_in, with_sets
from bnlang.learning.structure.scores import Scores


def links(net):
    return {"".join(sorted(edge)) for edge in net.graph.edges}


def counted(columns, sizes, child, parents, penalty, worth=0):
    """A family's score, straight from its definition."""
    rows = Counter(zip(*(columns[p] for p in parents), [0] * len(columns[child]), strict=True))
    entries = Counter(zip(*(columns[p] for p in parents), [0] * len(columns[child]), columns[child], strict=True))
    q, r = math.prod(sizes[p] for p in parents), sizes[child]
    if worth:
        rising = [
            sum(math.lgamma(a + n) - math.lgamma(a) for n in c.values())
            for a, c in ((worth / q / r, entries), (worth / q, rows))
        ]
        return rising[0] - rising[1]
    return sum(n * math.log(n / rows[key[:-1]]) for key, n in entries.items()) - penalty * q * (r - 1)


def tangled(seed, sizes, rows):
    rng, columns = np.random.default_rng(seed), []
    for size in sizes:
        causes = sum(column * rng.integers(3) for column in columns)
        columns.append((np.where(rng.random(rows) < 0.7, causes, rng.integers(size, size=rows)) % size).astype(np.int8))
    return columns


@pytest.mark.parametrize("worth", [0, 1.0])
@pytest.mark.parametrize("parents", [(), (3,), (0, 3)])
def test_discrete_scores_match_their_definition(worth, parents):
    sizes = [2, 3, 4, 2, 5]
    columns = tangled(0, sizes, 300)
    own, extended = Scores(Cells(sizes, columns), 2.0, worth).extended(1, parents)
    assert own == approx(counted(columns, sizes, 1, parents, 2.0, worth))
    for added in {0, 2, 3, 4} - set(parents):
        assert extended[added] == approx(counted(columns, sizes, 1, (*parents, added), 2.0, worth))


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 700])
def test_scores_with_many_states_and_part_of_a_word(rows):
    sizes = [40, 3, 100, 2, 7]
    columns = tangled(1, sizes, rows)
    own, extended = Scores(Cells(sizes, columns), 2.0).extended(1, (0,))
    assert own == approx(counted(columns, sizes, 1, (0,), 2.0))
    assert extended[2] == -math.inf  # 12,000 entries
    for added in (3, 4) if rows > 1 else ():
        assert extended[added] == approx(counted(columns, sizes, 1, (0, added), 2.0))


def test_annealing_visits_each_order_by_its_score():
    rng = np.random.default_rng(0)
    others = {child: sorted(set(range(4)) - {child}) for child in range(4)}
    families = [(c, ps) for c in range(4) for count in range(3) for ps in itertools.combinations(others[c], count)]
    score = {family: rng.random() * len(family[1]) for family in families}
    packed = with_sets(NO_SETS, families, list(score.values()))

    def graph(order):
        fitting = ([f for f in families if f[0] == v and set(f[1]) <= set(order[: order.index(v)])] for v in range(4))
        return [max(own, key=score.get) for own in fitting]

    graphs = {order: graph(order) for order in itertools.permutations(range(4))}
    weights = np.array([math.exp(sum(map(score.get, each)) / 0.3) for each in graphs.values()])
    places, visits = rng.random(4), Counter()
    chosen = best_sets(packed, places)
    for _ in range(5000):
        anneal(packed, places, chosen, np.arange(4), np.full(10, 0.3), rng.random((10, 4)))
        visits[order := tuple(places.argsort().tolist())] += 1
        assert list(enumerate(parents_in(packed, chosen))) == graphs[order]
    assert [visits[order] / 5000 for order in graphs] == approx(weights / weights.sum(), abs=0.02)


def test_real_scores_match_least_squares():
    rng = np.random.default_rng(0)
    group, (x, y, z) = rng.integers(2, size=200), rng.normal(size=(3, 3)) @ rng.normal(size=(3, 200))

    def fitted(masks, *inputs):
        design = np.column_stack([np.ones(200), *inputs])
        squares = [np.linalg.lstsq(design[mask], z[mask])[1][0] for mask in masks]
        return sum(
            -m.sum() / 2 * np.log(s / m.sum()) - 2 * (len(inputs) + 2) for m, s in zip(masks, squares, strict=True)
        )

    own, extended = Scores(Cells([2, 0, 0, 0], [group, x, y, z]), 2.0).extended(3, (1,))
    expected = fitted([group >= 0], x), fitted([group == 0, group == 1], x), fitted([group >= 0], x, y)
    assert (own, extended[0], extended[2]) == approx(expected, abs=0.1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("score", ["bic", "bdeu"])
def test_the_best_of_all_graphs_is_found(seed, score):
    sizes, rows = [2, 3, 2, 3, 2], 400
    columns = tangled(seed, sizes, rows)
    family = {
        (child, parents): counted(columns, sizes, child, parents, math.log(rows) / 2, score == "bdeu")
        for child in range(5)
        for count in range(5)
        for parents in itertools.combinations(sorted(set(range(5)) - {child}), count)
    }
    best = max(
        sum(
            max(s for (c, ps), s in family.items() if c == v and set(ps) <= set(order[:at]))
            for at, v in enumerate(order)
        )
        for order in itertools.permutations(range(5))
    )
    found = bnlang.discover(pl.DataFrame(dict(zip("ABCDE", columns, strict=True))), score=score)
    assert sum(
        family["ABCDE".index(n), tuple(map("ABCDE".index, node.parents))] for n, node in found.nodes.items()
    ) == approx(best)


CHAIN = bnlang.parse("""
var A, B, C, D : bool
var X, Y : real
A, D ~ 0.5
B | A ~ table { true -> 0.9; false -> 0.2 }
C | B ~ table { true -> 0.1; false -> 0.8 }
X | C ~ table { true -> normal(mean: 1000, sd: 1); false -> normal(mean: 1002, sd: 1) }
Y ~ normal(mean: 2 * X, sd: 2)
""")


@pytest.fixture(scope="module")
def rows():
    return bnlang.sample(CHAIN, 3000, seed=1)


def test_real_columns_take_part(rows):
    found = bnlang.discover(rows)
    assert links(found) == {"AB", "BC", "CX", "XY"}
    assert bnlang.infer(found, ["C"], given={"X": 1000})["C"]["true"] == approx(
        bnlang.infer(CHAIN, ["C"], given={"X": 1000})["C"]["true"], abs=0.03
    )


def test_blanks_that_leave_few_whole_rows(rows):
    rng = np.random.default_rng(0)
    holed = pl.DataFrame([column.clone().scatter(np.flatnonzero(rng.random(3000) < 0.25), None) for column in rows])
    assert links(bnlang.discover(holed)) == {"AB", "BC", "CX", "XY"}


def test_parents_that_matter_only_together():
    a, b = np.random.default_rng(0).random((2, 500)) < 0.5
    found = bnlang.discover(pl.DataFrame({"A": a, "B": b, "C": a ^ b}))
    assert sorted(len(node.parents) for node in found.nodes.values()) == [0, 0, 2]


def test_required_and_forbidden_links(rows):
    graph = bnlang.discover(rows, require=["D->A", ("a", "B")], forbid=["*->C", "X -> Y"]).graph
    assert {("D", "A"), ("A", "B")} <= set(graph.edges)
    assert not graph.has_edge("X", "Y") and not networkx.ancestors(graph, "C")


@pytest.mark.parametrize("seed", range(8))
def test_random_links_are_obeyed(seed):
    rng, names = np.random.default_rng(seed), "ABCDEF"
    pairs = list(itertools.combinations(rng.permutation(list(names)).tolist(), 2))
    pairs = [pairs[at] for at in rng.permutation(len(pairs))]
    require, forbid = pairs[:3], pairs[3:6] + [pair[::-1] for pair in pairs[5:9]]
    frame = pl.DataFrame(dict(zip(names, tangled(seed, [2, 3, 2, 3, 2, 2], 500), strict=True)))
    edges = set(bnlang.discover(frame, require=require, forbid=forbid).graph.edges)
    assert edges >= set(require) and edges.isdisjoint(forbid)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"require": ["A->B", "B->A"]}, "cycle"),
        ({"require": ["A->B"], "forbid": ["*->B"]}, "both required and forbidden"),
        ({"require": ["X->A"]}, "a real variable cannot be a parent"),
        ({"require": ["A-"]}, "is not a link"),
        ({"forbid": ["A->Q"]}, "no usable column 'Q'"),
        ({"kind": "tan"}, "needs a target"),
        ({"kind": "tan", "target": "X"}, "cannot be the target"),
        ({"kind": "tan", "target": "A", "forbid": ["B->C"]}, "apply to the kind search"),
        ({"kind": "tre"}, "did you mean 'tree'"),
        ({"restarts": 0}, "from 1 up"),
    ],
)
def test_bad_options(rows, options, message):
    with pytest.raises(bnlang.Error, match=message):
        bnlang.discover(rows, **options)


def test_a_seed_repeats(rows):
    assert bnlang.discover(rows, seed=3).source.text == bnlang.discover(rows, seed=3).source.text


def test_very_many_rows_are_sampled_evenly(rows, monkeypatch):
    monkeypatch.setattr(cells_module, "MOST_ROWS", 1000)
    with pytest.warns(bnlang.Notice, match="1,000 random rows"):
        found = bnlang.discover(list(rows.select("A", "B").sort("A").iter_slices(500)))
    assert (links(found), found.report.rows) == ({"AB"}, 3000)
