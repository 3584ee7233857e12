"""Times batch scoring beside a pyAgrum loop, and classifiers beside scikit-learn. EM is in learning.py."""

import warnings

import numpy as np
import pandas
import pyagrum
from peers import repository, seconds, spell_time, to_agrum
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import bnlang

BLANKS = 0.2


def sampled(net, count):
    rows = bnlang.sample(net, count, seed=0)
    states = {name: np.array(net.variables[name].states, object) for name in rows.columns}
    return pandas.DataFrame({name: own[rows[name].to_physical().to_numpy()] for name, own in states.items()})


def scoring(net, target, count, blanks):
    """Seconds for each row."""
    frame = sampled(net, count).drop(columns=target)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < blanks)
    peer = to_agrum(net)
    engine = pyagrum.LazyPropagation(peer)
    engine.addTarget(target)
    found = []

    def loop():
        for row in frame[:2000].to_dict("records"):
            engine.setEvidence({name: state for name, state in row.items() if isinstance(state, str)})
            found.append(engine.posterior(target)[0])

    theirs = seconds(loop, 1) / len(found)
    first = bnlang.predict(net, frame, target)[f"P({target}={net.variables[target].states[0]})"]
    assert np.allclose(first[: len(found)], found)
    return seconds(lambda: bnlang.predict(net, frame, target)) / count, theirs


def classifier(kind, count, width, classes=(0, 1, 2)):
    """Seconds to fit and then predict, from one frame. scikit-learn is far quicker with integers for classes."""
    rng, names = np.random.default_rng(0), [f"x{number}" for number in range(width)]
    labels = rng.permutation(np.arange(count) % 3)
    columns = (rng.normal(size=count) + rng.normal(size=3)[labels] for _ in names)
    listed = ", ".join(names)
    if kind == "Naive Bayes":
        words = np.array(["low", "medium", "high", "peak"], object)
        columns = (words[np.digitize(column, [-1, 0, 1])] for column in columns)
        features = f"var {listed} : {{{', '.join(words)}}}\n{listed} | y ~ ?"
        peer = make_pipeline(OrdinalEncoder(), CategoricalNB())
    elif kind == "Gaussian Naive Bayes":
        features, peer = f"var {listed} : real\n{listed} | y ~ normal(mean: ?, sd: ?)", GaussianNB()
    else:
        features = f"var {listed} : real\n({listed}) | y ~ normal(mean: ?, cov: ?)"
        peer = QuadraticDiscriminantAnalysis()
    frame = pandas.DataFrame(dict(zip(names, columns, strict=True)) | {"y": np.array(classes)[labels]})
    net = bnlang.parse(f"var y : {{{', '.join(map(str, classes))}}}\ny ~ ?\n{features}")
    ours = seconds(lambda: bnlang.predict(bnlang.learn(net, frame), frame, "y"), 2)
    repeats = 1 if count * width > 1e5 else 5
    return ours, seconds(lambda: peer.fit(frame[names], frame["y"]).predict_proba(frame[names]), repeats)


def show(work, peer, ours, theirs):
    print(f"| {work} | {spell_time(ours)} | {peer} | {spell_time(theirs)} | {theirs / ours:.3g}x |", flush=True)


def main():
    warnings.simplefilter("ignore", bnlang.Notice)
    alarm = bnlang.load(repository(__doc__, ["alarm"])["alarm"])
    print("| Work | bnlang | Peer | Its time | Ratio |\n|---|---|---|---|---|")
    for count, blanks in ((500_000, 0), (500_000, BLANKS), (10, BLANKS)):
        work = f"Scoring {count:,} alarm rows with {blanks:.0%} blanks, for each row"
        show(work, "pyAgrum", *scoring(alarm, "HYPOVOLEMIA", count, blanks))
    for kind in ("Naive Bayes", "Gaussian Naive Bayes", "Full covariance"):
        for count, width in ((1_000_000, 10), (2000, 5000), (30, 3)):
            if kind != "Full covariance" or width < count:
                work = f"{kind}, fit and predict, {count:,} rows of {width:,} features"
                show(work, "scikit-learn", *classifier(kind, count, width))
            if count == 1_000_000:
                show("The same, with words for classes", "scikit-learn", *classifier(kind, count, width, (*"abc",)))


if __name__ == "__main__":
    main()
