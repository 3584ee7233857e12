"""The model's own text with the learned numbers in it. All else stays as it was typed."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bnlang.base.errors import fault
from bnlang.base.source import Span
from bnlang.language.marks import Site
from bnlang.language.syntax import tree
from bnlang.language.table_text import indented, spell_call
from bnlang.language.writer import spell_domain
from bnlang.learning.kinds.base import Edit
from bnlang.learning.unknowns import Fitted, Unknowns
from bnlang.model.network import Network

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(#.*)')
_INDENTATION = re.compile(r"[ \t]*")


def rewritten(unknowns: Unknowns, fitted: Fitted, precision: float) -> str:
    edits: dict[int, list[Edit]] = {}
    for parameters, fit in fitted:
        for site, edit in parameters.edits(fit, precision):
            edits.setdefault(id(site), []).append(edit)
    statements = [_statement(sites, edits) for sites in _learned_statements(unknowns)]
    declarations = [_declaration(each, unknowns.network) for each in unknowns.marks.open_declarations]
    return _edited(Span(unknowns.source, 0, len(unknowns.source.text)), [*statements, *declarations])


def require_rewritable(unknowns: Unknowns) -> None:
    for sites in _learned_statements(unknowns):
        if len({len(site.nodes) for site in sites}) > 1:
            message = "this statement defines more variables in some passes than in others, so they cannot be paired"
            raise fault(message, sites[0].statement.span, "loop over them too, and they will share their numbers")


def _learned_statements(unknowns: Unknowns) -> Iterator[list[Site]]:
    sites: dict[tree.Definition, list[Site]] = {
        site.statement: [] for each in unknowns.parameters for site in each.sites
    }
    for site in unknowns.marks.sites.values():
        sites.get(site.statement, []).append(site)
    return iter(sites.values())


def _statement(sites: Sequence[Site], edits: Mapping[int, list[Edit]]) -> Edit:
    """Targets that shared a statement now have numbers of their own, so each gets a statement."""
    statement = sites[0].statement
    whole = statement.span
    after_targets = whole._replace(start=statement.targets[-1].span.end)

    def text_of(site: Site) -> str:
        own = [_laid_out(edit, statement) for edit in _whole_gates(edits.get(id(site), []), statement.value)]
        return site.target + _edited(after_targets, own) if len(sites) > 1 else _edited(whole, own)

    return _replaced(whole, list(map(text_of, sites)))


def _whole_gates(edits: list[Edit], value: tree.Expression) -> list[Edit]:
    """A `noisy_or` whose weights take several lines is set out afresh, with a line for each argument."""
    if "noisy_or" not in value.span.text:
        return edits
    for call in tree.parts_of(value):
        if isinstance(call, tree.Call) and call.name.text == "noisy_or":
            inside = _within(call.span, edits)
            if any("\n" in edit.text for edit in inside):
                spans = [tree.joined((label or weight).span, weight.span) for label, weight in call.items]
                text = ",\n".join(_edited(span, _within(span, inside)) for span in spans)
                edits = [
                    *(edit for edit in edits if edit not in inside),
                    Edit(call.span, spell_call("noisy_or", [text])),
                ]
    return edits


def _within(span: Span, edits: Iterable[Edit]) -> list[Edit]:
    return [edit for edit in edits if span.start <= edit.span.start < span.end]


def _laid_out(edit: Edit, statement: tree.Definition) -> Edit:
    """Further lines go under the row or statement."""
    under = statement.span if edit.span == statement.value.span else edit.span
    return Edit(edit.span, indented(edit.text, _indentation(under))) if "\n" in edit.text else edit


def _declaration(statement: tree.Declaration, network: Network) -> Edit:
    """Neighbours that turn out to have the same states still share a line."""

    def states(reference: tree.Reference) -> str:
        return spell_domain(network.variables_named(tree.name_of(reference).text)[0].domain)

    whole, domain = statement.span, statement.domain.span
    runs = [(spelt, [each.span.text for each in run]) for spelt, run in itertools.groupby(statement.names, states)]
    if len(runs) == 1:
        return Edit(domain, runs[0][0])
    description = whole.source.text[domain.end : whole.end]
    return _replaced(whole, [f"var {', '.join(names)} : {spelt}{description}" for spelt, names in runs])


def _replaced(whole: Span, statements: Sequence[str]) -> Edit:
    """The statements in place of one. A comment that stood inside what was replaced moves above them."""
    kept = {comment for statement in statements for comment in _comments(statement)}
    next_line, gap = f"\n{_indentation(whole)}", "\n" * any("\n" in statement for statement in statements)
    moved = [comment for comment in _comments(whole.text) if comment not in kept]
    return Edit(whole, next_line.join([*moved, (gap + next_line).join(statements)]))


def _comments(text: str) -> list[str]:
    return list(filter(None, _STRING_OR_COMMENT.findall(text))) if "#" in text else []


def _indentation(span: Span) -> str:
    text = span.source.text
    found = _INDENTATION.match(text, text.rfind("\n", 0, span.start) + 1)
    return found[0] if found else ""


def _edited(within: Span, edits: Iterable[Edit]) -> str:
    text, at, pieces = within.source.text, within.start, []
    for span, replacement in sorted(edits, key=lambda edit: edit.span.start):
        pieces += [text[at : span.start], replacement]
        at = span.end
    return "".join([*pieces, text[at : within.end]])
