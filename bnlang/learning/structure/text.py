"""A structure as `.bn` text, with `?` for every number."""

import graphlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bnlang.language.spelling import spell_name, spell_state
from bnlang.learning.structure.cells import Graph
from bnlang.learning.structure.decision_tree import Leaf
from bnlang.model.variable import Domain, Variable

_NAMES_IN_A_DECLARATION = 4


def graph_text(comment: str, variables: Sequence[Variable], graph: Graph) -> str:
    order = graphlib.TopologicalSorter(dict(enumerate(graph))).static_order()
    return _model(comment, variables, [_statement(variables, child, graph[child]) for child in order])


def tree_text(comment: str, variables: Sequence[Variable], target: int, leaves: Sequence[Leaf]) -> str:
    asked = list(dict.fromkeys(feature for leaf in leaves for feature in leaf))
    tree = _statement(variables, target, ())
    if asked:
        rows = [f"    {', '.join(_pattern(variables[f], leaf.get(f)) for f in asked)} -> ?\n" for leaf in leaves]
        tree = f"{_head(variables, target, asked)} ~ table {{\n{''.join(rows)}}}"
    features = [_statement(variables, feature, ()) for feature in range(len(variables)) if feature != target]
    return _model(comment, variables, [tree, *features])


def _model(comment: str, variables: Sequence[Variable], statements: list[str]) -> str:
    return "\n\n".join([f"# {comment}", "\n".join(_declarations(variables)), *statements]) + "\n"


def _declarations(variables: Sequence[Variable]) -> Iterator[str]:
    """Neighbours with the same domain share a line."""
    runs: defaultdict[int, list[str]] = defaultdict(list)
    first = 0
    for at, variable in enumerate(variables):
        if variable.domain != variables[first].domain or at - first == _NAMES_IN_A_DECLARATION:
            first = at
        runs[first].append(spell_name(variable.name))
    return (f"var {', '.join(names)} : {_domain(variables[first].domain)}" for first, names in runs.items())


def _domain(domain: Domain) -> str:
    return "real" if domain.is_real else "bool" if domain.is_bool else _set(domain.states)


def _statement(variables: Sequence[Variable], child: int, parents: Sequence[int]) -> str:
    unknown = "normal(mean: ?, sd: ?)" if variables[child].domain.is_real else "?"
    return f"{_head(variables, child, parents)} ~ {unknown}"


def _head(variables: Sequence[Variable], child: int, parents: Sequence[int]) -> str:
    given = ", ".join(spell_name(variables[parent].name) for parent in parents)
    return spell_name(variables[child].name) + f" | {given}" * bool(parents)


def _pattern(variable: Variable, indices: list[int] | None) -> str:
    if indices is None:
        return "*"
    states = [variable.states[index] for index in indices]
    return spell_state(states[0]) if len(states) == 1 else _set(states)


def _set(states: Sequence[str]) -> str:
    return "{" + ", ".join(map(spell_state, states)) + "}"
