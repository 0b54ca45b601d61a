"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def whole(text: str | int) -> int:
    from arena.config.schema import parse_integer

    number = parse_integer(str(text))
    if number is None:
        raise typer.BadParameter("give a whole number, such as 240.")
    return number


def pairs(words: list[str] | None, flag: str, form: str) -> dict[str, str]:
    from arena.common.errors import InputError

    found = {}
    for word in words or ():
        key, equals, value = word.partition("=")
        if not key or not equals or key in found:
            raise InputError(f"{flag} takes {form}, and each key once.")
        found[key] = value
    return found


def bot_options(words: list[str] | None, flag: str) -> dict[str, Any]:
    """`KEY=VALUE` words, their values typed as in a config."""
    from arena.config import yaml_tree
    from arena.config.schema import Reader

    reader = Reader(flag)
    found = {}
    for key, value in pairs(words, flag, "KEY=VALUE, such as risk=0.8").items():
        data = value.encode(errors="replace")
        found[key] = reader.typed(yaml_tree.parse(data, flag)) if value.strip() else ""
    reader.finish()
    return found


def _three_bots(words: tuple[str, str, str] | None) -> tuple[str, str, str] | None:
    """The flag takes the next three words, even if other flags are among them."""
    if any(word.startswith("-") and not Path(word).exists() for word in words or ()):
        raise typer.BadParameter("give three bots, such as `--field duck duck duck`.")
    return words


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
RunOrFeedback = Annotated[Path, typer.Argument(metavar="RUN", help="A run's or a feedback folder.")]
Field = Annotated[
    tuple[str, str, str] | None,
    typer.Option(
        metavar="A B C",
        help="The opponents. [default: heuristic heuristic moon]",
        callback=_three_bots,
    ),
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
