"""`arena compare`."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import compare_and_race, options
from arena.cli.terminal import Display
from arena.common.text import count

if TYPE_CHECKING:
    from arena.api import Comparison

_VERDICTS_THAT_SHOW = {"better": ("better",), "not-worse": ("better", "equivalent")}


def compare(
    new: Annotated[str, typer.Argument(help="The bot to judge.")],
    old: Annotated[str, typer.Argument(help="The bot to judge it against.")],
    field: options.Field = None,
    metric: options.Metric = "score",
    margin: options.Margin = None,
    max_games: Annotated[
        int, typer.Option(metavar="N", parser=options.whole, help="Both bots' games together.")
    ] = 19_200,
    expect: Annotated[
        str | None,
        typer.Option(
            metavar="better|not-worse",
            parser=compare_and_race.expectation,
            help="Exit 1 unless the verdict shows this, and if NEW forfeited.",
        ),
    ] = None,
    new_option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="An option for NEW. Repeatable.")
    ] = None,
    old_option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="An option for OLD. Repeatable.")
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
    """Find out whether NEW is better than OLD."""
    from arena import api

    play = partial(
        api.compare,
        new,
        old,
        field=field,
        metric=metric,
        margin=margin,
        max_games=max_games,
        seed=seed,
        out=out,
        workers=workers,
        new_options=options.bot_options(new_option, "--new-option"),
        old_options=options.bot_options(old_option, "--old-option"),
        config=config,
        resume=resume,
        trust=trust,
        cluster=cluster,
    )
    result, way_on = compare_and_race.played(play, Display(open_ended=True), out, resume)
    compare_and_race.present(result, _data(result) if as_json else None, way_on)
    if expect:
        compare_and_race.gate(expect, _shortfalls(result, expect))


def _shortfalls(result: "Comparison", expect: str) -> list[str]:
    reasons = []
    if forfeits := Counter(result.faults["bot"])[result.new]:
        reasons.append(f"{result.new} forfeited {count(forfeits, 'game')}")
    if result.verdict == "undecided":
        games = count(result.games_played, "game")
        advice = "" if forfeits else ". Raise --max-games"
        reasons.append(f"the verdict is undecided after {games}{advice}")
    elif result.verdict not in _VERDICTS_THAT_SHOW[expect]:
        reasons.append(f"the verdict is {result.verdict}")
    return reasons


def _data(result: "Comparison") -> dict[str, Any]:
    from arena.runs.kinds.comparison import replay_command

    forfeits = Counter(result.faults["bot"])
    own = {"new": forfeits[result.new], "old": forfeits[result.old]}
    return {
        "verdict": result.verdict,
        "difference": result.difference,
        "low": result.low,
        "high": result.high,
        "games": result.games_played,
        "metric": result.metric,
        "margin": result.margin,
        "new": result.new,
        "old": result.old,
        "metrics": compare_and_race.plain(result.metrics.to_dict("index")),
        "forfeits": own | {"field": forfeits.total() - sum(own.values())},
        "swings": [
            swing
            | {
                f"{s}_replay": replay_command(result.folder, swing[f"{s}_game"], swing["deal"])
                for s in own
            }
            for swing in result.swings.to_dict("records")
        ],
        "seed": result.seed,
        "folder": str(result.folder),
    }
