"""Arguments that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.cli import shell


def whole(text: str | int) -> int:
    from arena.config.schema import whole_number

    number = whole_number(str(text))
    if number is None:
        raise typer.BadParameter("give a whole number, such as 240.")
    return number


def bot_options(pairs: list[str] | None, flag: str) -> dict[str, Any]:
    """`KEY=VALUE` words, their values typed as in a config."""
    from arena.config import yamlfile
    from arena.config.schema import Reader
    from arena.errors import InputError

    reader = Reader(flag)
    found = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not key or not equals or key in found:
            raise InputError(f"{flag} takes KEY=VALUE, such as risk=0.8, and each key once.")
        data = value.encode(errors="replace")
        found[key] = reader.typed(yamlfile.parse(data, flag)) if value.strip() else ""
    reader.finish()
    return found


def to_resume(folder: Path, out: Path | None, resume: bool) -> str:
    """The line that gives this command again, so that it goes on in `folder`."""
    words = sys.argv[1:]
    # Of two --out flags the last counts, and after `--` no word is a flag.
    more = ["--resume"] * (not resume) + ["--out", str(folder)] * (folder != out)
    end = words.index("--") if "--" in words else len(words)
    return f"To resume: {shell.line('arena', *words[:end], *more, *words[end:])}"


Workers = Annotated[
    int | None,
    typer.Option("--workers", "-j", metavar="N", help="Games at once. [default: the usable cores]"),
]
Seed = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Fixes the shuffles. [default: random]")
]
Conditions = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="Take rules, limits and sandbox from this config."
    ),
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
Field = Annotated[
    tuple[str, str, str] | None,
    typer.Option(metavar="A B C", help="The opponents. [default: heuristic heuristic moon]"),
]
Metric = Annotated[str, typer.Option(metavar="score|win_rate|points", help="What decides.")]
Margin = Annotated[
    float | None,
    typer.Option(
        metavar="X", help="Too small to matter. [default: 0.15 score, 0.025 win_rate, 0.25 points]"
    ),
]
NewFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The run's folder. [default: new, in results]")
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")]
Trust = Annotated[
    bool, typer.Option("--trust", help="Go on with no sandbox where a config requires one.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
