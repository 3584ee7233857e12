"""Carrying on past a mistake, so that one run reports them all.

An `Error` with no problems means that the work rests on a mistake reported elsewhere.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from bnlang.base.budget import Budget
from bnlang.base.errors import Error, Problem, raise_all
from bnlang.base.limits import MOST_PROBLEMS_SHOWN
from bnlang.language.syntax.tree import Statement

_Item = TypeVar("_Item")
_Statement = TypeVar("_Statement", bound=Statement)
_Result = TypeVar("_Result")


class Mistakes:
    """The problems found in one model."""

    def __init__(self, problems: Iterable[Problem], budget: Budget) -> None:
        self.problems = dict.fromkeys(problems)
        self._budget = budget

    def add(self, *problems: Problem) -> None:
        self.problems.update(dict.fromkeys(problems))
        if self._budget.is_spent or len(self.problems) > MOST_PROBLEMS_SHOWN:
            raise_all(self.problems)

    def attempt(self, work: Callable[[_Statement], object], statement: _Statement) -> bool:
        """Do the work for one statement, and say whether it went well. Raises once there is no point in going on."""
        try:
            work(statement)
        except Error as error:
            self.add(*error.problems)
        except RecursionError:
            self.add(Problem("this formula nests too deeply", statement.span))
        else:
            return True
        return False


def each(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """The result for every item, or one Error with the problems of all that fail."""
    results = []
    problems: list[Problem] = []
    failed = False
    for item in items:
        try:
            results.append(work(item))
        except Error as error:
            failed = True
            problems += error.problems
            if len(problems) > MOST_PROBLEMS_SHOWN:
                break
    if failed:
        raise Error(*problems)
    return results


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
