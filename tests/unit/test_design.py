"""Tests the design rules of docs/architecture.md that import-linter can't check."""

import ast
import re

from helpers import ROOT

from arena.runs.kinds import KINDS
from arena.scheduling import FORMATS

PACKAGE = ROOT / "arena"
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
    if "templates" not in path.parts
}


def test_no_formats_name_is_a_value_outside_formats():
    packages = {
        name.split("/")[0]
        for name, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in FORMATS
    }
    assert packages == {"scheduling"}
    quoted = re.compile(f"[\"']({'|'.join(FORMATS)})[\"']")
    assert [
        path for path in PACKAGE.glob("**/templates/*.*") if quoted.search(path.read_text("utf-8"))
    ] == []


def test_no_code_outside_the_kinds_asks_which_kind_a_run_is():
    """It could do so by a kind's name, or by the class of the kind, its analysis or its result."""
    own_class = re.compile(r"\b(Tournament|Comparison|Race|Grading)(Kind|Analysis)?\b")
    violations = [
        f"{name}:{node.lineno}"
        for name, tree in SOURCES.items()
        if not name.startswith("runs/kinds/")
        for node in ast.walk(tree)
        if (
            isinstance(node, ast.Compare)
            and any(getattr(part, "value", None) in [*KINDS] for part in ast.walk(node))
        )
        or (
            isinstance(node, ast.Call)
            and getattr(node.func, "id", "") == "isinstance"
            and own_class.search(ast.unparse(node.args[1]))
        )
    ]
    assert violations == []
