"""The `arena compare` command."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import compare_and_race, options
from arena.cli.options import expectation, integer
from arena.cli.terminal import Display
from arena.common.text import count

if TYPE_CHECKING:
    from arena.api import Comparison

_PASSING_VERDICTS = {"better": ("better",), "not-worse": ("better", "equivalent")}


def compare(
    context: typer.Context,
    new: Annotated[str, typer.Argument(help="The bot to judge.")],
    old: Annotated[str, typer.Argument(help="The bot to judge it against.")],
    field: options.Field = None,
    metric: options.Metric = "score",
    margin: options.Margin = None,
    max_games: Annotated[int, integer("Both bots' games together.")] = 19_200,
    expect: Annotated[
        str | None, expectation("Exit 1 unless the verdict shows this, and if NEW forfeited.")
    ] = None,
    new_option: Annotated[list[str] | None, options.bot_option("NEW")] = None,
    old_option: Annotated[list[str] | None, options.bot_option("OLD")] = None,
    seed: options.Seed = None,
    out: options.NewFolder = None,
    workers: options.Workers = None,
    config: options.Config = None,
    resume: options.Resume = False,
    trust: options.Trust = False,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Find out whether NEW is better than OLD."""
    from arena import api

    new_options = options.parse_options(new_option, "--new-option")
    old_options = options.parse_options(old_option, "--old-option")
    play = partial(api.compare, new, old, new_options=new_options, old_options=old_options)
    compare_and_race.run(context, play, Display(open_ended=True), _to_json, _check_expectation)


def _check_expectation(result: "Comparison", expect: str) -> list[str]:
    """Return the reasons why the result fails `--expect`."""
    reasons = compare_and_race.describe_forfeits(result, result.new)
    if result.verdict == "undecided":
        games = count(result.games_played, "game")
        advice = "" if reasons else ". Raise --max-games"
        reasons.append(f"the verdict is undecided after {games}{advice}")
    elif result.verdict not in _PASSING_VERDICTS[expect]:
        reasons.append(f"the verdict is {result.verdict}")
    return reasons


def _to_json(result: "Comparison") -> dict[str, Any]:
    from arena.runs.kinds.comparison import replay_command

    by_bot, swings = Counter(result.faults["bot"]), result.swings.to_dict("records")
    forfeits = {"new": by_bot[result.new], "old": by_bot[result.old]}
    forfeits["field"] = by_bot.total() - sum(forfeits.values())
    for swing in swings:
        swing["new_replay"] = replay_command(result.folder, swing["new_game"], swing["deal"])
        swing["old_replay"] = replay_command(result.folder, swing["old_game"], swing["deal"])
    keys = "verdict difference low high games metric margin new old "
    keys += "metrics forfeits swings seed folder"
    return compare_and_race.select_fields(result, keys, forfeits=forfeits, swings=swings)
