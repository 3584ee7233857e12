"""Imports run one way through the package's folders."""

import ast
import importlib
import re
from pathlib import Path

import bnlang

PACKAGE = Path(bnlang.__file__).parent
LAYERS = ["base", "model", "language", "formats", "data", "inference", "learning", "views", "editor", "cli"]
HEIGHT = {folder: height for height, folder in enumerate(LAYERS)}
# A notebook asks an object to show itself, so these two hooks must reach up to the views. Nothing else may.
NOTEBOOK_HOOKS = {
    ("model/network.py", "bnlang.views.notebook.network_svg"),
    ("inference/answer.py", "bnlang.views.notebook.answer_html"),
}


def names_used(tree):
    """The dotted name of every import, even inside a function or by a string, and of attributes like `bnlang.load`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            yield f"{node.value.id}.{node.attr}"
        elif isinstance(node, ast.Constant) and re.fullmatch(r"bnlang\.[\w.]+", str(node.value)):
            yield node.value


def folders_used(path):
    for name in names_used(ast.parse(path.read_text(encoding="utf-8"))):
        if name.startswith("bnlang.") and (path.relative_to(PACKAGE).as_posix(), name) not in NOTEBOOK_HOOKS:
            part = name.split(".")[1]
            yield bnlang._MODULE_OF.get(part, part).split(".")[0]


def test_no_folder_imports_from_one_above_it():
    upward = [
        f"{path.relative_to(PACKAGE)} uses {used}"
        for path in PACKAGE.glob("*/**/*.py")
        for used in folders_used(path)
        if HEIGHT.get(used, 0) > HEIGHT[path.relative_to(PACKAGE).parts[0]]
    ]
    assert upward == []


def test_type_checkers_see_the_same_exports_as_python():
    imports = [node for node in ast.walk(ast.parse((PACKAGE / "__init__.py").read_text())) if hasattr(node, "module")]
    typed = {alias.name: node.module for node in imports for alias in node.names if node.module.startswith("bnlang.")}
    assert sorted(typed) == bnlang.__all__
    for name, module in typed.items():
        assert getattr(bnlang, name) is getattr(importlib.import_module(module), name)
