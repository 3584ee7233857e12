"""Input just past each limit, and far past it, is refused by a process that has little memory and time."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import pytest

import bnlang
from bnlang.base import limits
from bnlang.base.errors import closest

pytest.importorskip("resource")

CAPPED = """
import resource, sys
import bnlang
from bnlang.formats.evidence import read_evidence
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
try:
    read_evidence(sys.argv[1], bnlang.load("asia")) if ".json" in sys.argv[1] else bnlang.load(sys.argv[1])
except bnlang.Error as error:
    print(error)
"""


def each(template, count, between="\n"):
    return between.join(template.replace("@", str(number)) for number in range(count))


def bif_defaults(parents, children):
    kind = "{ type discrete [2] { a, b }; }"
    return "\n".join([
        each(f"variable P@ {kind} probability (P@) {{ table 0.5, 0.5; }}", parents),
        each(f"variable C@ {kind} probability (C@ | {each('P@', parents, ', ')}) {{ default 0.5@, 0.49; }}", children),
    ])  # fmt: skip


def paired_wildcards(rows, chance):
    patterns = [", ".join("true" if at // 2 == row else "*" for at in range(2 * rows)) for row in range(rows)]
    return "table { " + "".join(f"{pattern} -> {chance}; " for pattern in patterns) + "else -> 0.5 }"


def loop_of_logarithms(terms, passes):
    return f"var X[{passes}] : bool\nfor i in 1..{passes} {{ X[i] ~ 1 / (1 + {each('log(i + @)', terms, ' + ')}) }}"


COIN = "var X : bool\nX ~ 0.5\n"
LAUGHS = "".join(f'<!ENTITY a{level + 1} "{f"&a{level};" * 10}">' for level in range(12))
# By file name: the text, and a part of the message.
CASES = {
    "array.bn": ("var X[1000001] : bool", "1,000,000 variables"),
    "grid.bn": ("var X[10^9, 10^9] : bool", "1,000,000 variables"),
    "arrays.bn": ("var A[500000] : bool\nvar B[500001] : bool", "1,000,000 variables"),
    "names.bn": (f"var {'a' * 100_000}[900000] : bool", "characters in names"),
    "range.bn": ("var X : 0..1000000", "1,000,000 states"),
    "far_range.bn": ("var X : 0..10^300", "1,000,000 states"),
    "ranges.bn": (each("var X@ : @..999999", 6), "distinct states"),
    "array_of_ranges.bn": ("var X[100001] : 1..1000", "100,000,000 states"),
    "loop.bn": (COIN + "for i in 1..2000001 { observe X = true }", "loop passes"),
    "far_loop.bn": (COIN + "for i in 1..10^30 { }", "loop passes"),
    "nested_loops.bn": (COIN + each("for i@ in 1..10 {", 30) + "observe X = true" + "}" * 30, "loop passes"),
    "triangle.bn": (COIN + "for i in 1..2001 { for j in 1..i { observe X = true } }", "loop passes"),
    "links.bn": ("var A[4000], B[4000] : bool\nA ~ 0.5\nB | A ~ noisy_or(0.1)", "links"),
    "loop_of_links.bn": ("var A[200000] : bool\nfor i in 2..200000 { A[i] | A[1..i - 1] ~ noisy_or(0.1) }", "links"),
    "loop_of_sums.bn": (
        f"const w = [{'1, ' * 5000}]\nvar X[50000] : bool\nfor i in 1..50000 {{ X[i] ~ 1 / sum(w * i) }}",
        "terms",
    ),
    "loop_of_logs.bn": (loop_of_logarithms(300, 5000), "terms"),
    "loop_of_steps.bn": (
        f"var A, X[20000] : bool\nA ~ 0.5\nfor i in 1..20000 {{ X[i] ~ 1 / (i + {each('A * @.5', 300, ' + ')}) }}",
        "terms",
    ),
    "loop_of_rows.bn": (
        "var P : 0..299\nvar X[50000] : bool\nP ~ uniform\n"
        f"for i in 1..50000 {{ X[i] | P ~ table {{ {each('@ -> true', 299)}; else -> 1 / i }} }}",
        "terms",
    ),
    "slopes.bn": ("var X[100000], Z[3000] : real\nZ ~ normal(0, 1)\n(X) ~ normal(sum(Z), 1)", "terms"),
    "noisy_max.bn": ("var X : 1..99999\nvar A[9000] : bool\nA ~ 0.5\nX ~ noisy_max(A: [1: 1])", "table entries"),
    "sum.bn": ("var X : bool\nX ~ 1e308 + 1e308", "this gives inf"),
    "brackets.bn": ("var X : bool\nX ~ " + "(" * 51 + "0.5" + ")" * 51, "more than 50 deep"),
    "far_brackets.bn": ("var X : bool\nX ~ " + "(" * 10**7, "more than 50 deep"),
    "brackets_in_a_table.bn": (COIN + "var Y : bool\nY | X ~ table { else -> " + "[" * 9999 + " }\n", "50 deep"),
    "signs.bn": ("var X : bool\nX ~ " + "- " * 10_000 + "0.5", "nests too deeply"),
    "power.bn": ("var X : bool\nX ~ 9^9^9^9^9", "this gives inf"),
    "powers_compared.bn": ("var X : bool\nX = 9^400 > 9^399", "too large"),
    "powers_divided.bn": ("var X : bool\nX ~ 9^322 / 9^324", "too large"),
    "digits.bn": ("var X : bool\nX ~ 1." + "3" * 3_000_000, "between 0 and 1"),
    "table.bn": ("var P[25], X : bool\nP ~ 0.5\nX | P ~ ?", "50,000,000 entries"),
    "formula.bn": ("var A, B : 1..3163\nvar X : bool\nA, B ~ uniform\nX = A * B > 7", "10,000,000 entries"),
    "formulas.bn": (
        "var A, B : 1..500\nvar X[9999] : bool\nA, B ~ uniform\nfor i in 1..9999 { X[i] = A * B > i }",
        "computed entries",
    ),
    "wildcards.bn": (f"var P[60], X : bool\nP ~ 0.5\nX | P ~ {paired_wildcards(30, 0.1)}", "200,000 ways"),
    "wide_wildcards.bn": (
        f"var P : 1..99999\nvar Q : 0..999\nvar X : bool\nX | P, Q ~ table {{ 1, * -> 0; {each('*, @ -> 0', 1000)} }}",
        "matches",
    ),
    "mistakes.bn": ("@ @\n" * 1_000_000, "more mistakes"),
    "long_name.bn": ("a" * 1_000_000 + " ~ 0.5", "is not declared"),
    "default.bif": (bif_defaults(25, 1), "50,000,000 entries"),
    "far_default.bif": (bif_defaults(200, 1), "50,000,000 entries"),
    "open_comments.bif": ("probability (A) { table " + "/* " * 500_000, "expected"),
    "open_comments.dne": ("bnet N { x = " + "/* " * 500_000, "expected"),
    "states.dne": ("bnet N { node A { numstates = 1e300; }; };", "1,000,000 states"),
    "inherited.dne": (
        f"bnet N {{ define node B {{ {each('f@ = 1;', 20_000)} }}; {each('node A@ (B) { };', 20_000)} }};",
        "terms",
    ),
    "nested.net": ("class C {" * 51 + "}" * 51, "more than 50 deep"),
    "nested.dne": ("bnet N {" + "visual V {" * 10**6, "more than 50 deep"),
    "variables.uai": ("BAYES 1000001 2 2", "0 to 1000000"),
    "states.uai": ("BAYES 1 1000001", "1,000,000 states"),
    "entries.uai": ("BAYES 1 2 1 1 0 99999999999 1", "needs 2 probabilities"),
    "entities.xdsl": (f'<!DOCTYPE a [<!ENTITY a0 "ha">{LAUGHS}]><smile>&a12;</smile>', "is not expanded"),
    "defaults.xml": (f'<!DOCTYPE a [<!ATTLIST a b CDATA "{"x" * 10**6}">]><BIF>{"<a/>" * 10**4}</BIF>', "<network>"),
    "nested.xml": ("<BIF>" + "<a>" * 50, "more than 50 deep"),
    "nested.json": ('{"A": ' + "[" * 10**6, "nested too deeply"),
}


def refusal(path, memory=1_500_000_000):
    done = subprocess.run([sys.executable, "-c", CAPPED, path, str(memory)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and len(done.stdout) < 20_000
    return done.stdout


@pytest.mark.parametrize("name", CASES)
def test_refused_under_a_cap(name, tmp_path):
    text, expected = CASES[name]
    (tmp_path / name).write_text(text)
    assert expected in refusal(tmp_path / name)


MANY_TABLES = {
    "tables.bn": "var P : 1..1000\nvar X[9] : 1..40000\nP ~ uniform\n" + each("X[@ + 1] | P ~ ?", 9),
    "normals.bn": "var P[23] : bool\nvar X[9] : real\nP ~ 0.5\n" + each("X[@ + 1] | P ~ ?", 9),
    "defaults.bif": bif_defaults(23, 9),
}


@pytest.mark.parametrize("name", MANY_TABLES)
def test_many_large_tables_are_refused_before_they_are_filled(name, tmp_path):
    (tmp_path / name).write_text(MANY_TABLES[name])
    assert "100,000,000 table entries" in refusal(tmp_path / name, memory=500_000_000)


def test_a_shared_table_is_counted_for_each_node_that_is_written(tmp_path):
    network = bnlang.parse("var P[20], X[100] : bool\nP ~ 0.5\nX | P ~ noisy_or(0.1)")
    with pytest.raises(bnlang.Error, match="100,000,000 table entries"):
        bnlang.save(network, tmp_path / "wide.bif")


@pytest.mark.parametrize("nest", ["(@ in 0..1)", "(0 <= @ <= 1)", "(@ in {0, 1})", "(A == @ == A)"])
def test_nested_comparisons_read_each_part_once(nest):
    formula = "A"
    for _ in range(40):
        formula = nest.replace("@", formula)
    network = bnlang.parse(f"var A, X : bool\nA ~ 0.5\nX ~ noisy_or({formula}: 0.25)")
    assert bnlang.infer(network, given={"A": True})["X"]["true"] == pytest.approx(0.25)


@pytest.mark.parametrize("name, times", [("a.bn.gz", 1), ("a.xdsl.gz", 50), ("a.json.gz", 50)])
def test_a_file_is_measured_unpacked(name, times, tmp_path):
    tenth = gzip.compress(b" " * (limits.MOST_FILE_BYTES // 10))
    (tmp_path / name).write_bytes(tenth * 10 * times + gzip.compress(b" "))
    assert "limit of 200 MB" in refusal(tmp_path / name)


def test_a_packed_data_file_with_no_line_breaks(tmp_path):
    (tmp_path / "rows.csv.gz").write_bytes(gzip.compress(b"a" * 10**7) * 1000)
    with pytest.raises(bnlang.Error, match="line longer than"):
        bnlang.learn(bnlang.load("coin"), tmp_path / "rows.csv.gz")


def test_a_sheet_with_one_far_cell(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        book.add_worksheet().write(1_000_000, 16_000, "Heads")
    with pytest.raises(bnlang.Error, match="100,000,000 cells"):
        bnlang.learn(bnlang.load("coin"), tmp_path / "far.xlsx")


def test_a_loop_is_not_judged_by_its_costly_first_passes():
    loop = "for t in 1..5000 { X[t] ~ if t <= 4 then 1 / sum(w * t) else 0.5 }"
    assert len(bnlang.parse(f"const w = [{'1, ' * 30_000}]\nvar X[5000] : bool\n{loop}").variables) == 5000


def test_a_misspelling_is_found_among_many_names():
    assert closest("Nodde2718", each("Node@", 5000).split()) == "Node2718"


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = {name: int(size.replace(",", "")) for size, name in re.findall(r"\| ([\d,]+) \| `(\w+)` \|", page)}
    assert stated == {name: size for name, size in vars(limits).items() if name.isupper()}
