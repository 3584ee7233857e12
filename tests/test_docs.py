"""Runs the examples in README.md and docs/*.md.

A page's fenced blocks run in order, in an empty folder of its own. The words after the opening fence say how:

    bn                  must parse as a whole model
    bn bad              must be refused; the next block is `text`, and holds the message (the path is model.bn)
    bn fragment         part of a model, not run; use it sparingly
    python              runs, sharing its names with the page's other Python blocks
    console             each `$ bnlang ...` or `$ cat FILE` line runs, and prints what follows it
    text output         what the Python block just before it prints
    ... file=NAME       any block is also saved under that name, for later blocks to use

In shown output, `...` stands for any text, even several lines. Blocks of other kinds, such as `sh`, are not run.
"""

import contextlib
import io
import re
import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

import bnlang
from bnlang.cli.commands import COMMANDS
from bnlang.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)


class Block(NamedTuple):
    place: str
    words: list[str]
    text: str


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    for match in FENCED.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield Block(f"{page.name}:{line}", match[2].split(), textwrap.dedent(match[3]))


def assert_shows(shown, actual):
    shown, actual = ("\n".join(line.rstrip() for line in text.strip().splitlines()) for text in (shown, actual))
    if not re.fullmatch(".*".join(map(re.escape, shown.split("..."))), actual, re.DOTALL):
        assert actual == shown


def printed_by(function, *arguments):
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        function(*arguments)
    return output.getvalue()


def run_command(words):
    assert words[0] in ("bnlang", "cat"), "a console block runs only bnlang and cat: mark others as sh"
    if words[0] == "cat":
        print(Path(words[1]).read_text(encoding="utf-8"))
    else:
        with contextlib.suppress(SystemExit):
            main(words[1:])


def run_block(block, following, names):
    kind, *marks = block.words or [""]
    saved = next((mark.removeprefix("file=") for mark in marks if mark.startswith("file=")), None)
    if saved:
        Path(saved).write_text(block.text, encoding="utf-8")
    if kind == "bn" and "bad" in marks:
        Path(saved or "model.bn").write_text(block.text, encoding="utf-8")
        with pytest.raises(bnlang.Error) as refusal:
            bnlang.load(saved or "model.bn")
        if following.words[:1] != ["console"]:
            assert_shows(following.text, str(refusal.value))
    elif kind == "bn" and "fragment" not in marks:
        bnlang.parse(block.text)
    elif kind == "python":
        output = printed_by(exec, compile(block.text, block.place, "exec"), names)
        if following.words == ["text", "output"]:
            assert_shows(following.text, output)
    elif kind == "console":
        for exchange in re.split(r"^\$ ", block.text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, _, shown = exchange.partition("\n")
            assert_shows(shown, printed_by(run_command, shlex.split(command, comments=True)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks, names = list(blocks_of(page)), {}
    for block, following in zip(blocks, [*blocks[1:], Block("", [], "")], strict=False):
        try:
            run_block(block, following, names)
        except BaseException as failure:
            failure.add_note(f"in the block at {block.place}")
            raise


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", FENCED.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]+)', prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_command_and_export_is_in_its_reference():
    commands, python = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("commands.md", "python.md"))
    assert [name for name in COMMANDS if f"## {name}\n" not in commands] == []
    assert [name for name in bnlang.__all__ if not re.search(rf"`(bnlang\.)?{name}\b", python)] == []
