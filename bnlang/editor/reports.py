"""What the server says of a whole document: its mistakes, and its colours."""

from lsprotocol.types import Diagnostic, DiagnosticSeverity, SemanticTokens, SemanticTokensLegend

from bnlang.base.errors import Error, Problem, printable
from bnlang.base.limits import MOST_PROBLEMS_SHOWN
from bnlang.editor.colours import coloured
from bnlang.editor.document import Document
from bnlang.language.reader import read

_TOKEN_TYPES = {
    "comment": "comment",
    "string": "string",
    "constant.numeric": "number",
    "constant.language": "enumMember",
    "keyword.operator": "operator",
    "keyword": "keyword",
    "support.type": "type",
    "support.function": "function",
}
LEGEND = SemanticTokensLegend(list(_TOKEN_TYPES.values()), [])
_MOST_COLOURED = 200_000


def diagnostics(document: Document) -> list[Diagnostic]:
    try:
        read(document.source)
    except Error as error:
        return [_diagnostic(problem, document) for problem in error.problems[:MOST_PROBLEMS_SHOWN]]
    return []


def _diagnostic(problem: Problem, document: Document) -> Diagnostic:
    start, end = (problem.span.start, problem.span.end) if problem.span else (0, 0)
    message = printable(f"{problem.message}\nhint: {problem.hint}" if problem.hint else problem.message)
    return Diagnostic(document.range(start, end), message, DiagnosticSeverity.Error, source="bnlang")


def semantic_tokens(document: Document) -> SemanticTokens:
    """For editors that take no TextMate grammar. Each token is five numbers, placed from the token before."""
    palette = {scope: number for number, scope in enumerate(_TOKEN_TYPES)}
    text, numbers = document.source.text[:_MOST_COLOURED], list[int]()
    last_start = 0
    for kind, start, end in coloured(text, palette):
        if kind is not None:
            gap_start = max(last_start, text.rfind("\n", last_start, start) + 1)
            lines = text.count("\n", last_start, start)
            numbers += [lines, document.length(gap_start, start), document.length(start, end), kind, 0]
            last_start = start
    return SemanticTokens(numbers)
