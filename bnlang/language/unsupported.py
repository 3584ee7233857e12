"""Syntax that parses but has no meaning yet."""

from collections.abc import Iterable

from bnlang.base.errors import Problem
from bnlang.language.syntax import tree


def first_unsupported(statements: Iterable[tree.Statement]) -> Problem | None:
    for statement in statements:
        if isinstance(statement, tree.Loop) and (problem := first_unsupported(statement.body)):
            return problem
        if what := _feature(statement):
            return Problem(f"{what} are not supported yet", statement.span)
    return None


def _feature(statement: tree.Statement) -> str | None:
    if isinstance(statement, tree.Definition):
        return {"joint": "joint distributions", "loss": "losses"}.get(statement.kind)
    if not isinstance(statement, tree.Declaration):
        return None
    if statement.keyword == "decision":
        return "decisions"
    if isinstance(statement.domain, tree.Unknown):
        return "states that come from data"
    return "real variables" if tree.is_word(statement.domain, "real") else None
