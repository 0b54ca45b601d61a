"""`arena race`."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import compare_and_race, options
from arena.common.text import count

if TYPE_CHECKING:
    from arena.api import Race


def race(
    bots: Annotated[
        list[str],
        typer.Argument(metavar="BOT...", help="The winner is measured against the first."),
    ],
    tries: Annotated[
        list[str] | None,
        typer.Option(
            "--try",
            metavar="KEY=VALUES",
            help="Values of an option to race: A,B,C or LOW:HIGH. Repeatable.",
        ),
    ] = None,
    candidates: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            parser=options.whole,
            help="Race so many of the combinations. [default: all, or 20 with a range]",
        ),
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="An option for every BOT. Repeatable."),
    ] = None,
    field: options.Field = None,
    metric: options.Metric = "score",
    margin: options.Margin = None,
    max_games: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            parser=options.whole,
            help="All games together. [default: up to 9,600 for each candidate]",
        ),
    ] = None,
    expect: Annotated[
        str | None,
        typer.Option(
            metavar="better|not-worse",
            parser=compare_and_race.expectation,
            help="Exit 1 unless the winner's gain shows this, and if either bot forfeited.",
        ),
    ] = None,
    seed: options.Seed = None,
    out: options.NewFolder = None,
    workers: options.Workers = None,
    config: options.Conditions = None,
    resume: options.Resume = False,
    trust: options.Trust = False,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Find the best of many bots, or of many settings of one."""
    from arena import api
    from arena.cli.live_table import LiveTable

    play = partial(
        api.race,
        bots,
        tries=options.pairs(tries, "--try", "KEY=A,B,C or KEY=LOW:HIGH, such as risk=0.2,0.5"),
        candidates=candidates,
        options=options.bot_options(option, "--option"),
        field=field,
        metric=metric,
        margin=margin,
        max_games=max_games,
        seed=seed,
        out=out,
        workers=workers,
        config=config,
        resume=resume,
        trust=trust,
        cluster=cluster,
    )
    result, way_on = compare_and_race.played(play, LiveTable(), out, resume)
    compare_and_race.present(result, _data(result) if as_json else None, way_on)
    if expect:
        compare_and_race.gate(expect, _shortfalls(result, expect))


def _shortfalls(result: "Race", expect: str) -> list[str]:
    reasons = []
    for name in dict.fromkeys([result.winner, result.first]):
        if forfeits := Counter(result.faults["bot"])[name]:
            reasons.append(f"{name} forfeited {count(forfeits, 'game')}")
    if result.verdict != "undecided" and result.winner == result.first:
        reasons += [f"no candidate beat {result.first}"] * (expect == "better")
    elif result.low is None:
        reasons.append("the race ended before a gain was measured. Raise --max-games")
    elif result.low <= (0 if expect == "better" else -result.margin):
        reasons.append(f"{result.winner} may gain as little as {result.low:+.3f}")
    return reasons


def _data(result: "Race") -> dict[str, Any]:
    forfeits = Counter(result.faults["bot"])
    return {
        "verdict": result.verdict,
        "winner": result.winner,
        "options": result.options,
        "games": result.games_played,
        "candidates": [
            compare_and_race.plain(row) | {"forfeits": forfeits[row["bot"]]}
            for row in result.candidates.to_dict("records")
        ],
        "metric": result.metric,
        "margin": result.margin,
        "first": result.first,
        "gain": result.gain,
        "low": result.low,
        "high": result.high,
        "confirming_games": result.confirming_games,
        "metrics": compare_and_race.plain(result.metrics.to_dict("index")),
        "seed": result.seed,
        "folder": str(result.folder),
    }
