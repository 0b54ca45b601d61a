"""Declare and parse the arguments that several commands share."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.common.errors import InputError


def _parse_integer(text: str | int) -> int:
    from arena.config.value_reader import parse_integer

    number = parse_integer(str(text))
    if number is None:
        raise typer.BadParameter("give a whole number, such as 240.")
    return number


def parse_pairs(words: list[str] | None, option: str, form: str) -> dict[str, str]:
    values = {}
    for word in words or ():
        key, equals, value = word.partition("=")
        if not key or not equals or key in values:
            raise InputError(f"{option} takes {form}, and each key once.")
        values[key] = value
    return values


def parse_options(words: list[str] | None, option: str) -> dict[str, Any]:
    """Parse `KEY=VALUE` arguments. Values get their types as in a config file."""
    from arena.config import yaml_tree
    from arena.config.value_reader import Reader

    reader = Reader(option)
    values = {}
    for key, value in parse_pairs(words, option, "KEY=VALUE, such as risk=0.8").items():
        data = value.encode(errors="replace")
        values[key] = reader.typed(yaml_tree.parse(data, option)) if value.strip() else ""
    reader.finish()
    return values


def _three_bots(words: tuple[str, str, str] | None) -> tuple[str, str, str] | None:
    """Reject a flag among the three bots, since --field takes the next three words regardless."""
    if any(word.startswith("-") and not Path(word).exists() for word in words or ()):
        raise typer.BadParameter("give three bots, such as `--field duck duck duck`.")
    return words


def _parse_expectation(text: str) -> str:
    from arena.config.value_reader import normalize_keyword

    word = normalize_keyword(text).replace("_", "-")
    if word not in ("better", "not-worse"):
        raise typer.BadParameter("give better or not-worse.")
    return word


def with_value(metavar: str, help: str, *names: str, **settings: Any) -> Any:
    """Declare an option that takes a value. Its name defaults to the parameter's."""
    return typer.Option(*names, metavar=metavar, help=help, **settings)


def flag(name: str, help: str) -> Any:
    """Declare an on/off option that has no `--no-` form."""
    return typer.Option(name, help=help)


def refuse_repeated(*names: str) -> None:
    """Refuse an option that is given twice, of which only the last would count."""
    for name in names:
        if sum(word.partition("=")[0] == name for word in sys.argv) > 1:
            raise InputError(f"{name} is given more than once. Use a command for each.")


def bot_option(recipient: str) -> Any:
    """Declare a repeatable `KEY=VALUE` option, whose values go to a bot."""
    return with_value("KEY=VALUE", f"An option for {recipient}. Repeatable.")


integer = partial(with_value, "N", parser=_parse_integer)
expectation = partial(with_value, "better|not-worse", parser=_parse_expectation)

Workers = Annotated[
    int | None, with_value("N", "Games at once. [default: the usable cores]", "--workers", "-j")
]
Seed = Annotated[str | None, with_value("TEXT", "Fixes the shuffles. [default: random]")]
Config = Annotated[
    Path | None, with_value("FILE", "Take rules, limits and sandbox from this config.")
]
Cluster = Annotated[str | None, with_value("ADDRESS", "Play on this Dask scheduler's workers.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
RunOrFeedback = Annotated[Path, typer.Argument(metavar="RUN", help="A run's or a feedback folder.")]
Field = Annotated[
    tuple[str, str, str] | None,
    with_value("A B C", "The opponents. [default: heuristic heuristic moon]", callback=_three_bots),
]
Metric = Annotated[str, with_value("score|win_rate|points", "The metric that decides.")]
Margin = Annotated[
    float | None,
    with_value(
        "X", "The largest difference to ignore. [default: 0.15 score, 0.025 win_rate, 0.25 points]"
    ),
]
NewFolder = Annotated[
    Path | None, with_value("DIR", "The run's folder. [default: new, in results]")
]
Resume = Annotated[bool, flag("--resume", "Go on with the run in --out.")]
Trust = Annotated[bool, flag("--trust", "Go on with no sandbox where a config requires one.")]
AllMetrics = Annotated[bool, flag("--all-metrics", "Also show the metrics that do not decide.")]
Json = Annotated[bool, flag("--json", "Print one JSON object.")]
Competition = Annotated[Path, typer.Argument(metavar="DIR", help="The competition's folder.")]
AddDoubtful = Annotated[
    bool, flag("--add-doubtful", "Add as new people those who may be on the roster already.")
]
