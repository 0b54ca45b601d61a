"""Where the built-in bots are. They are entered like anyone else's."""

import ast
from pathlib import Path

CHEAP = ("random", "duck", "heuristic", "moon")
"""Each is one file with a class of its name. It is quick, prints nothing and needs no package."""
NAMES = (*CHEAP, "expert")


def path_of(name: str) -> Path:
    package = Path(__file__).resolve().parents[1]
    # A wheel carries them in the package; an editable install finds them in the checkout.
    folder = package / "bundled" if (package / "bundled").is_dir() else package.parent / "bots"
    return folder / name if (folder / name).is_dir() else folder / f"{name}_bot.py"


def describe(name: str) -> tuple[str, dict[str, object]]:
    """The first line of the bot's docstring, and its options with their defaults."""
    path = path_of(name)
    module = ast.parse((path / f"{name}.py" if path.is_dir() else path).read_bytes())
    options: dict[str, object] = next(
        (
            ast.literal_eval(node.value)
            for node in module.body
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "OPTIONS"
        ),
        {},
    )
    return (ast.get_docstring(module) or "").splitlines()[0], options
