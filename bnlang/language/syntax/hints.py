"""The likely fix for a syntax error, from what people really type."""

import re

from bnlang.base.errors import did_you_mean
from bnlang.language.syntax.lexicon import STATEMENT_KEYWORDS

_NAME = r'(?:\w+|"[^"]*")(?:\[[^\]]*\])?'
_NAMES = rf"{_NAME}(?: *, *{_NAME})*"
_AFTER_A_KEYWORD = rf'{_NAMES} *:|"|\w+ +in\b|\w+ *='
_LOOKED_AT = 400

# Each is: how the entry's text ends before the unexpected token, how the text starts from that token on, the hint.
_ANYWHERE = (
    ("", r"//|/\*", "a comment starts with #"),
    ("^$", "%|--", "a comment starts with #"),
    ("", "[\u201c\u201d\u201e\u2018\u2019'`]", 'put names in straight double quotes, as in "light rain"'),
    ("", "&", "write 'and'"),
    ("", r"\|\|", "write 'or'"),
    ("", "!", "write 'not', or '!=' for 'differs from'"),
    (r"\*$", r"\*", "write a power with ^"),
    ("", "[\u2212\u2013\u2014]", "write a minus sign as -"),
    ("", "[\u2192\u21d2]", "write the arrow as ->"),
    ("", "[\u2264\u2265\u2260\u00d7\u00f7]", "write operators in plain characters: <=, >=, !=, *, /"),
    ("", "[\u223c\u02dc\uff5e]", "write a plain ~"),
    (r"\d$", r",\d", "write decimals with a point, as in 0.5"),
    (r"^(?:P|p|Pr) *$", r"\(", "write P(A | B) as: A | B ~ table { ... }"),
    (r"\bif\b(?!.*\bthen\b)", "=", "compare with ==, as in A == yes"),
    (r"\b(?:bernoulli|binomial|poisson|beta|normal|noisy_\w+)\(.*\b(?:[npab]|rate|leak|order|mean|sd) *$", "=",
     "name an argument with a colon, as in p: 0.5"),
    (r"[~=]|->|\(", "=(?!>)", "compare with ==, as in A == yes"),
    (r"\bif\b(?!.*\bthen\b)", "", "write: if CONDITION then VALUE else VALUE"),
    (r"\bthen\b(?!.*\belse\b)", "", "every 'if' needs an 'else'"),
    (r"\[[^\]]*[\d%] +$", r"[\d.]", "put commas between the numbers"),
    (r"\{[^}]*\w +$", r"\w", 'put commas between states, and quotes around a state with spaces: "light rain"'),
    (r"\w\] *$", r"\[", "write two indices as Cell[2, 5]"),
)  # fmt: skip
_IN_A_TABLE = (
    ("^(?!.*->)", "[:=~]", "write -> between a row's states and its probabilities"),
    (r"->.*", r",[^\n;]*->", "separate rows with a line break or ';'"),
    (r"->.*", ",", "put a row's probabilities in brackets, as in [0.3, 0.7]"),
    (r"->.*", r"[^\n;]*->", "separate rows with a line break or ';'"),
    (r"-> *[\d.%/]+ +$", r"[\d.]", "put a row's probabilities in brackets, with commas, as in [0.3, 0.7]"),
    ("^(?!.*->)", "", "a row reads: state, state -> probabilities"),
)
_IN_A_STATEMENT = (
    (rf"^{_NAMES} *$", r": *(?:bool|real|\{|\d+ *\.\.)", "a declaration starts with 'var'"),
    (rf"^{_NAMES} *$", "->|<", "a link is written at the child: Child | Parent ~ ..."),
    (rf"^{_NAMES} *$", r"given\b", "write | before the parents"),
    (r"^[^~=:]*\w$", r"[-.]\w", 'put a name with punctuation in quotes, as in "X-ray"'),
    (r"^network\b", "", 'put the title in quotes: network "My model"'),
    (rf"^(?:var|decision) +{_NAME} +$", r"\w+ *:", "put commas between names, and quotes around a name with spaces"),
    (r"^(?:var|decision)\b", "~", "declare the variable first, and give its distribution in a statement of its own"),
    (r"^(?:var|decision)\b", "", "a declaration reads: var Name : bool, or var Name : {a, b}, or var Name : 1..6"),
    (r"^const\b", "", "a constant reads: const name = 0.5"),
    (r"^observe\b", "", "a finding reads: observe Name = state, one to a statement"),
    (r"^for\b", "", "a loop reads: for i in 1..5 { ... }"),
    ("[~=] *[^~=]+$", r"\|", "parents go before the ~, as in Child | Parent ~ ...; in a formula, write 'or'"),
    (r"[~=] *\{[^}]*$", "->", "write 'table' before the '{'"),
    (r"~ *\([^)]*$", ",", "put probabilities in square brackets, as in [0.3, 0.7]"),
    (r"~ *[\d.%/]+$", ",", "put probabilities in brackets, as in [0.3, 0.7]"),
    (r"~ *[\d.%/]+ +$", r"[\d.]", "put probabilities in brackets, with commas, as in [0.3, 0.7]"),
    (r"~ *\w+ *$", r"\{", "a table starts with the word 'table'"),
    (rf"^{_NAMES} +$", rf"{_NAMES} *[~=]", "write | before the parents, or quotes around a name with spaces"),
    (r"^[^~=]+$", "", "write Name ~ distribution, or Name = formula"),
)


def hint_for(before: str, after: str, in_table: bool) -> str | None:
    """`before` is the statement or row up to the unexpected token, and `after` the text from that token on."""
    before, after = before[-_LOOKED_AT:].replace("\n", " "), after[:_LOOKED_AT]
    first_word = before.strip()
    is_stray_word = first_word not in STATEMENT_KEYWORDS and re.fullmatch(r"\w{3,}", first_word)
    starts_a_statement = is_stray_word and not in_table and re.match(_AFTER_A_KEYWORD, after)
    if starts_a_statement and (keyword := did_you_mean(first_word, STATEMENT_KEYWORDS)):
        return keyword
    for ending, start, hint in _ANYWHERE + (_IN_A_TABLE if in_table else _IN_A_STATEMENT):
        if re.match(start, after) and re.search(ending, before):
            return hint
    return None
