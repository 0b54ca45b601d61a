"""What docs/architecture.md promises, and import-linter can't see."""

import ast
import re

from helpers import ROOT

from arena.scheduling import FORMATS

PACKAGE = ROOT / "arena"
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
    if "templates" not in path.parts
}


def test_no_formats_name_is_a_value_outside_formats():
    holders = {
        name.split("/")[0]
        for name, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in FORMATS
    }
    assert holders == {"scheduling"}
    quoted = re.compile(f"[\"']({'|'.join(FORMATS)})[\"']")
    assert [
        path for path in PACKAGE.glob("**/templates/*.*") if quoted.search(path.read_text("utf-8"))
    ] == []
