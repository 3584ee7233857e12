"""Runs the LALR table that Lark makes of the grammar, a token at a time, with a stack that can be cut back.

Lark's own loop takes twice as long: most steps only rename a value, and it calls a builder for each of them.
"""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any, NamedTuple

from lark.grammar import Rule

from bnlang.language.syntax.lexicon import lexicon
from bnlang.language.syntax.tree import Token


class Unexpected(Exception):
    """The grammar has no place for this token."""

    def __init__(self, token: Token) -> None:
        self.token = token


class _Reduction(NamedTuple):
    """The last `size` values become one of the rule `name`. With no `build`, there is one and it stays as it is."""

    name: str
    size: int
    build: Callable[[list[Any]], Any] | None


class _Table(NamedTuple):
    """For each state and symbol, `actions` has the next state or a reduction. `leaves` builds tokens into nodes."""

    actions: dict[int, dict[str, Any]]
    leaves: dict[str, Callable[[Token], Any]]
    start: int
    end: int


@cache
def _table() -> _Table:
    made: Any = lexicon().parser.parse_interactive("").parser_state.parse_conf

    @cache
    def reduction(rule: Rule) -> _Reduction:
        is_renaming = rule.options.expand1 and len(rule.expansion) == 1 and not rule.alias
        return _Reduction(str(rule.origin.name), len(rule.expansion), None if is_renaming else made.callbacks[rule])

    actions = {
        state: {str(symbol): reduction(step) if isinstance(step, Rule) else step for symbol, (_, step) in row.items()}
        for state, row in made.states.items()
    }
    leaves = {str(terminal): build for terminal, build in made.callbacks.items() if isinstance(terminal, str)}
    return _Table(actions, leaves, made.start_state, made.end_state)


class Automaton:
    """`values` is the stack of tokens and finished nodes."""

    def __init__(self) -> None:
        self._actions, self._leaves, start, self._end = _table()
        self._states = [start]
        self.values: list[Any] = []

    def accepted(self) -> Collection[str]:
        """The symbols that could come next."""
        return self._actions[self._states[-1]]

    def feed(self, token: Token) -> None:
        """After `$END`, the one value left is the whole text's."""
        actions, states, values, kind = self._actions, self._states, self.values, token.type
        while type(step := actions[states[-1]].get(kind)) is _Reduction:
            name, size, build = step
            if build is None:
                states[-1] = actions[states[-2]][name]
                continue
            kept = len(values) - size
            values[kept:] = (build(values[kept:]),)
            states[kept + 1 :] = (actions[states[kept]][name],)
        if step is not None:
            values.append(self._leaves[kind](token) if kind in self._leaves else token)
            states.append(step)
        elif states[-1] != self._end:
            raise Unexpected(token)

    def cut_back(self, height: int) -> None:
        del self.values[height:], self._states[height + 1 :]
