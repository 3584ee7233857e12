"""Run the language server on standard input and output. An editor starts it: see docs/editors.md."""

from argparse import ArgumentParser, Namespace

from bnlang.base.extras import require_extra


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors pass it")


def run(args: Namespace) -> None:
    require_extra("lsp", "pygls", "the language server")
    from bnlang.editor.server import serve_editor

    serve_editor()
