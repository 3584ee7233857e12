"""Learning beside pyAgrum and scikit-learn: EM, counting from a file, and fitting classifiers from a frame."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyagrum
from peers import repository, seconds, spell_time, to_agrum
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import bnlang
from bnlang.sklearn import Classifier

RNG = np.random.default_rng(0)


def drawn(net, count):
    states = {}
    for name in net.order:
        node = net.nodes[name]
        rows = node.distribution.probabilities([states[parent] for parent in node.parents])
        states[name] = (np.cumsum(rows, -1)[..., :-1] < RNG.random((count, 1))).sum(-1)
    return pl.DataFrame({name: pl.Series(v.states).gather(states[name]) for name, v in net.variables.items()})


def agrum_learner(path, peer):
    learner = pyagrum.BNLearner(str(path), peer, ["?"])
    learner.useSmoothingPrior(1)
    return learner


def em(net, folder):
    """The time for each row and iteration, with reading and start-up taken out by running for two lengths."""
    rows = drawn(net, 50_000)
    rows = pl.DataFrame([column.scatter(np.flatnonzero(RNG.random(len(rows)) < 0.2), None) for column in rows])
    rows[:500].write_csv(folder / "blanks.csv", null_value="?")
    peer = to_agrum(net)

    def ours(iterations):
        assert bnlang.learn(net, rows, refit=True, iterations=iterations, restarts=1).report.iterations == iterations

    def theirs(iterations):
        learner = agrum_learner(folder / "blanks.csv", peer)
        learner.useEM(1e-12)
        learner.EMsetMaxIter(iterations)
        learner.learnParameters(peer.dag())

    own = (seconds(lambda: ours(11), 2) - seconds(lambda: ours(1), 2)) / 10 / len(rows)
    return own, (seconds(lambda: theirs(4), 1) - seconds(lambda: theirs(1), 1)) / 3 / 500


def counting(path, folder):
    net, rows = bnlang.load(path), folder / "rows.csv"
    drawn(net, 500_000).write_csv(rows)
    peer = to_agrum(net)
    own = seconds(lambda: bnlang.learn(net, rows, refit=True))
    return own, seconds(lambda: agrum_learner(rows, peer).learnParameters(peer.dag()), 2)


def classes(count):
    """Integers, with which scikit-learn is quickest."""
    return RNG.permutation(np.arange(count) % 3)


def further(count, width):
    """A second batch, from a model as it is saved, with a statement for each feature."""
    frame, peer = measurements(count, width), GaussianNB()
    first = bnlang.learn(bnlang.parse(f"var Y : ?\nvar X[{width}] : real\nY ~ ?\nX | Y ~ ?"), frame)
    peer.fit(frame.drop(columns="Y"), frame["Y"])
    return fitting(first.source.text, frame, peer.partial_fit, bnlang.learn)


def by_classifier(net, frame):
    Classifier(net, "Y").fit(frame.drop(columns="Y"), frame["Y"])


def fitting(model, frame, peer_fit, fit):
    """Each of our runs has a network of its own, since a second fit of the same one has less to do."""
    repeats = 2 if frame.size > 10_000 else 10
    nets = [bnlang.parse(model) for _ in range(repeats)]
    own = seconds(lambda: fit(nets.pop(), frame), repeats)
    return own, seconds(lambda: peer_fit(frame.drop(columns="Y"), frame["Y"]), repeats)


def naive_bayes(count, width):
    labels = classes(count)
    words = np.array(["red", "green", "blue", "grey"], object)
    names = [f"X[{at + 1}]" for at in range(width)]
    frame = pd.DataFrame({name: words[(labels + RNG.integers(3, size=count)) % 4] for name in names} | {"Y": labels})
    model = f"var Y, X[{width}] : ?\nY ~ ?\nX | Y ~ ?"
    return fitting(model, frame, make_pipeline(OrdinalEncoder(), CategoricalNB()).fit, bnlang.learn)


def measurements(count, width):
    labels = classes(count)
    names = [f"X[{at + 1}]" for at in range(width)]
    return pd.DataFrame({name: RNG.normal(size=count) + labels for name in names} | {"Y": labels})


def gaussian(count, width, statement, peer, fit=bnlang.learn):
    model = f"var Y : ?\nvar X[{width}] : real\nY ~ ?\n{statement}"
    return fitting(model, measurements(count, width), peer.fit, fit)


def cases(alarm, folder):
    each, joint = "X | Y ~ normal(mean: ?, sd: ?)", "(X) | Y ~ normal(mean: ?, cov: ?{})".format
    yield "EM on alarm, 20% blanks, for each row and iteration", "pyAgrum", em(bnlang.load(alarm), folder)
    yield "Counting alarm from a CSV of 500,000 rows", "pyAgrum", counting(alarm, folder)
    for count, width in (1_000_000, 10), (1000, 5000), (150, 4):
        size = f"{count:,} rows of {width:,}"
        yield f"Naive Bayes, {size}", "scikit-learn", naive_bayes(count, width)
        yield f"Gaussian Naive Bayes, {size}", "scikit-learn", gaussian(count, width, each, GaussianNB())
        yield "The same, by `Classifier`", "scikit-learn", gaussian(count, width, each, GaussianNB(), by_classifier)
    yield "Gaussian Naive Bayes from a saved model, 1,000 more rows of 5,000", "scikit-learn", further(1000, 5000)
    for name, statement, peer in (
        ("Shared", joint(", shared: true"), LinearDiscriminantAnalysis()),
        ("Full", joint(""), QuadraticDiscriminantAnalysis()),
    ):
        yield f"{name} covariance, 1,000,000 rows of 10", "scikit-learn", gaussian(1_000_000, 10, statement, peer)


def main():
    alarm = repository(__doc__, ["alarm"])["alarm"]
    print("| Fitting | bnlang | Peer | Its time | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for work, peer, (own, theirs) in cases(alarm, Path(folder)):
            print(f"| {work} | {spell_time(own)} | {peer} | {spell_time(theirs)} | {theirs / own:.3g}x |", flush=True)


if __name__ == "__main__":
    main()
