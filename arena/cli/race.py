"""The `arena race` command."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import compare_and_race, options
from arena.cli.options import expectation, integer, with_value

if TYPE_CHECKING:
    from arena.api import Race


def race(
    context: typer.Context,
    bots: Annotated[
        list[str],
        typer.Argument(metavar="BOT...", help="The winner is measured against the first."),
    ],
    tries: Annotated[
        list[str] | None,
        with_value(
            "KEY=VALUES", "Values of an option to race: A,B,C or LOW:HIGH. Repeatable.", "--try"
        ),
    ] = None,
    candidates: Annotated[
        int | None, integer("Race so many of the combinations. [default: all, or 20 with a range]")
    ] = None,
    option: Annotated[list[str] | None, options.bot_option("every BOT")] = None,
    field: options.Field = None,
    metric: options.Metric = "score",
    margin: options.Margin = None,
    max_games: Annotated[
        int | None, integer("All games together. [default: up to 9,600 for each candidate]")
    ] = None,
    expect: Annotated[
        str | None,
        expectation("Exit 1 unless the winner's gain shows this, and if either bot forfeited."),
    ] = None,
    seed: options.Seed = None,
    out: options.NewFolder = None,
    workers: options.Workers = None,
    config: options.Config = None,
    resume: options.Resume = False,
    trust: options.Trust = False,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Find the best of many bots, or of many settings of one."""
    from arena import api
    from arena.cli.live_table import LiveTable

    tried = options.parse_pairs(tries, "--try", "KEY=A,B,C or KEY=LOW:HIGH, such as risk=0.2,0.5")
    fixed = options.parse_options(option, "--option")
    play = partial(api.race, bots, tries=tried, candidates=candidates, options=fixed)
    compare_and_race.run(context, play, LiveTable(), _to_json, _check_expectation)


def _check_expectation(result: "Race", expect: str) -> list[str]:
    """Return the reasons why the result fails `--expect`."""
    reasons = compare_and_race.describe_forfeits(result, result.winner, result.first)
    if result.verdict != "undecided" and result.winner == result.first:
        reasons += [f"no candidate beat {result.first}"] * (expect == "better")
    elif result.low is None:
        reasons.append("the race ended before a gain was measured. Raise --max-games")
    elif result.low <= (0 if expect == "better" else -result.margin):
        reasons.append(f"{result.winner} may gain as little as {result.low:+.3f}")
    return reasons


def _to_json(result: "Race") -> dict[str, Any]:
    forfeits, rows = Counter(result.faults["bot"]), result.candidates.to_dict("records")
    keys = "verdict winner options games candidates metric margin first gain low high "
    keys += "confirming_games metrics seed folder"
    candidates = [row | {"forfeits": forfeits[row["bot"]]} for row in rows]
    return compare_and_race.select_fields(result, keys, candidates=candidates)
