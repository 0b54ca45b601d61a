"""Locate the built-in bots, which are entered like any other bot."""

import ast
import hashlib
from pathlib import Path

SIMPLE_BOTS = {
    "random": "8ff390972ac2eaf2",
    "duck": "822962a6e77868d1",
    "heuristic": "439206b3713287b1",
    "moon": "69c8173d57a0bbba",
}
"""The one-file bots that are fast, print nothing and need no package. Each has a same-named class.

Each value is the SHA-256 prefix of the shipped file; an edited file has no such guarantees.
"""
NAMES = (*SIMPLE_BOTS, "expert")


def path_of(name: str) -> Path:
    package = Path(__file__).resolve().parents[1]
    # A wheel carries them in the package; an editable install finds them in the checkout.
    folder = package / "bundled" if (package / "bundled").is_dir() else package.parent / "bots"
    return folder / name if (folder / name).is_dir() else folder / f"{name}_bot.py"


def read_if_unedited(name: str) -> bytes | None:
    """Return a simple bot's source, or None if it has been edited, as in a checkout."""
    source = path_of(name).read_bytes()
    return source if hashlib.sha256(source).hexdigest().startswith(SIMPLE_BOTS[name]) else None


def describe(name: str) -> tuple[str, dict[str, object]]:
    """Return the first line of the bot's docstring, and its options with their defaults."""
    path = path_of(name)
    module = ast.parse((path / f"{name}.py" if path.is_dir() else path).read_bytes())
    assigned = {ast.unparse(n.targets[0]): n for n in module.body if isinstance(n, ast.Assign)}
    options = ast.literal_eval(assigned["OPTIONS"].value) if "OPTIONS" in assigned else {}
    return (ast.get_docstring(module) or "").splitlines()[0], options
