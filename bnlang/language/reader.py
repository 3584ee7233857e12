"""From `.bn` text to a Network, phase by phase. Every independent mistake is reported in one run."""

from collections.abc import Iterator, Sequence

from bnlang.base.collector import collector_paused
from bnlang.base.errors import fault, raise_all
from bnlang.base.files import source_of
from bnlang.base.source import Source, Span
from bnlang.language.declarations import OpenStates, declare
from bnlang.language.definitions import Definitions
from bnlang.language.marks import Marks
from bnlang.language.mistakes import Mistakes
from bnlang.language.symbols import Symbols
from bnlang.language.syntax import tree
from bnlang.language.syntax.parser import syntax_of
from bnlang.model.cycles import cycles
from bnlang.model.network import Network


def parse(text: str, path: str = "<text>") -> Network:
    """The network that this `.bn` text describes. `path` names the text in error messages."""
    if not isinstance(text, str):
        hint = "to read a file, use bnlang.load(path)"
        raise fault(f"parse takes a model's text, but this is of type {type(text).__name__}", hint=hint)
    return read(source_of(text, path))


@collector_paused()
def read(source: Source, open_states: OpenStates | None = None, marks: Marks | None = None) -> Network:
    """To read for learning, give the states that the data holds, and `marks` to be filled in."""
    statements, syntax_problems = syntax_of(source)
    symbols = Symbols("\n".join(_broken_texts(statements)), marks)
    mistakes = Mistakes(syntax_problems, symbols.budget)
    declare(statements, symbols, mistakes, open_states or {})
    definitions = Definitions(symbols, mistakes)
    definitions.run(statements)
    nodes = definitions.nodes
    if problems := [*mistakes.problems, *definitions.undefined()]:
        raise_all(
            problems + cycles({name: node.parents for name, node in nodes.items()}, lambda name: nodes[name].span)
        )
    if not nodes:
        raise fault("this model has no variables", Span(source, 0, 0), "declare one, as in: var Rain : bool")
    title = definitions.title.text if definitions.title else ""
    variables = [variable for name, variable in symbols.variables.items() if name in nodes]
    decisions = [definitions.decisions[name] for name in symbols.variables if name in symbols.decisions]
    return Network(variables, nodes.values(), title, definitions.observed, source, decisions=decisions)


def _broken_texts(statements: Sequence[tree.Statement]) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, tree.Broken):
            yield statement.span.text
        elif isinstance(statement, tree.Loop):
            yield from _broken_texts(statement.body)
