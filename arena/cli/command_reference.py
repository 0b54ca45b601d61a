"""Generate the command reference in docs/commands.md from the commands. `make docs` runs this."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from arena.cli.app import app

MARK = "<!-- `make docs` writes the rest of this page from the code. -->\n"


def with_reference(page: str) -> str:
    """Return the page with everything after `MARK` regenerated."""
    group: Any = typer.main.get_command(app)
    lines = [line for name, command in group.commands.items() for line in _section(name, command)]
    return page.partition(MARK)[0] + MARK + "\n".join([*lines, ""])


def _section(name: str, command: Any) -> Iterator[str]:
    arguments = [each for each in command.params if not each.opts[0].startswith("-")]
    required = [each for each in command.params if each in arguments or each.required]
    yield from ["", f"## `arena {name}`", "", "```text"]
    yield from [" ".join(["arena", name, *map(_usage, required)]), "```", "", command.help]
    if command.params:
        yield from ["", "| Takes | Meaning | Default |", "|---|---|---|"]
    for each in command.params:
        meaning, _, default = (each.help or "").removesuffix("]").partition(" [default: ")
        default = default or (str(each.default) if each.default else "")
        cells = [f"`{_usage(each)}`", meaning, default]
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _usage(parameter: Any) -> str:
    if not parameter.opts[0].startswith("-"):
        return str(parameter.metavar or parameter.name.upper())
    return " ".join(filter(None, [", ".join(parameter.opts), parameter.metavar]))


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_bytes(with_reference(path.read_text(encoding="utf-8")).encode())
