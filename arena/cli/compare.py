"""`arena compare`."""

import json
import math
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import options, streams
from arena.cli.terminal import Display, tell
from arena.text import count

if TYPE_CHECKING:
    from arena.api import Comparison

_VERDICTS_THAT_SHOW = {"better": ("better",), "not-worse": ("better", "equivalent")}


def _expectation(text: str) -> str:
    from arena.config.schema import keyword

    word = keyword(text).replace("_", "-")
    if word not in _VERDICTS_THAT_SHOW:
        raise typer.BadParameter("give better or not-worse.")
    return word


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
            parser=_expectation,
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
    from arena.cli.summary import show_results

    interrupted = False
    result: api.Run
    try:
        with Display(open_ended=True) as display:
            result = api.compare(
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
                progress=display,
            )
    except api.Interrupted as stop:
        tell("Interrupted. The interval holds for the games so far.")
        tell(options.to_resume(stop.folder, out, resume))
        interrupted, result = True, api.report(stop.folder)
    except KeyboardInterrupt:
        tell("Interrupted before the first game. Run the same command to start.")
        raise typer.Exit(130) from None
    assert isinstance(result, api.Comparison)
    if as_json:
        for caution in result.cautions:
            tell(f"Warning: {caution}")
        print(json.dumps(_data(result)))
    else:
        show_results(result)
    if interrupted:
        raise typer.Exit(130)
    if expect and (reasons := _shortfalls(result, expect)):
        # In a log that takes both streams, the reason comes last.
        streams.flush()
        tell(f"--expect {expect} failed: {', and '.join(reasons)}.")
        raise typer.Exit(1)


def _shortfalls(result: "Comparison", expect: str) -> list[str]:
    reasons = []
    if forfeits := Counter(result.faults["bot"])[result.new]:
        reasons.append(f"{result.new} forfeited {count(forfeits, 'game')}")
    if result.verdict == "undecided":
        games = count(result.games_played, "game")
        reasons.append(f"the verdict is undecided after {games}. Raise --max-games")
    elif result.verdict not in _VERDICTS_THAT_SHOW[expect]:
        reasons.append(f"the verdict is {result.verdict}")
    return reasons


def _data(result: "Comparison") -> dict[str, Any]:
    from arena.cli.summary import replay_command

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
        "metrics": {
            metric: {key: None if math.isnan(value) else value for key, value in figures.items()}
            for metric, figures in result.metrics.to_dict("index").items()
        },
        "forfeits": own | {"field": forfeits.total() - sum(own.values())},
        "swings": [
            swing
            | {
                f"{s}_replay": replay_command(result, swing[f"{s}_game"], swing["deal"])
                for s in own
            }
            for swing in result.swings.to_dict("records")
        ],
        "seed": result.seed,
        "folder": str(result.folder),
    }
