"""The `compare` and `race` commands, which share most options and the handling of results."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

import typer

from arena.cli import options
from arena.cli.options import expectation, integer, with_value
from arena.cli.terminal import NOT_STARTED, Display, echo_err, echo_json, exit_with
from arena.common import shell
from arena.common.text import count

if TYPE_CHECKING:
    from arena.api import Comparison, Race, Run

_Result = TypeVar("_Result", "Comparison", "Race")
_PASSING_VERDICTS = {"better": ("better",), "not-worse": ("better", "equivalent")}
# `_run` passes these on from `context.params`. List a new option of both API functions here.
_SHARED_OPTIONS = (
    "field metric margin max_games seed out workers config resume trust cluster".split()
)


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
    all_metrics: options.AllMetrics = False,
    as_json: options.Json = False,
) -> None:
    """Find out whether NEW is better than OLD."""
    from arena import api

    new_options = options.parse_options(new_option, "--new-option")
    old_options = options.parse_options(old_option, "--old-option")
    play = partial(api.compare, new, old, new_options=new_options, old_options=old_options)
    _run(context, play, Display(open_ended=True), _comparison_json, _check_comparison)


def _check_comparison(result: "Comparison", expect: str) -> list[str]:
    """Return the reasons why the result fails `--expect`."""
    reasons = _describe_forfeits(result, result.new)
    if result.verdict == "undecided":
        games = count(result.games_played, "game")
        advice = "" if reasons else ". Raise --max-games"
        reasons.append(f"the verdict is undecided after {games}{advice}")
    elif result.verdict not in _PASSING_VERDICTS[expect]:
        reasons.append(f"the verdict is {result.verdict}")
    return reasons


def _comparison_json(result: "Comparison") -> dict[str, Any]:
    by_bot, swings = Counter(result.faults["bot"]), result.swings.to_dict("records")
    forfeits = {"new": by_bot[result.new], "old": by_bot[result.old]}
    forfeits["field"] = by_bot.total() - sum(forfeits.values())
    for swing in swings:
        swing["new_replay"] = shell.replay_command(result.folder, swing["new_game"], swing["deal"])
        swing["old_replay"] = shell.replay_command(result.folder, swing["old_game"], swing["deal"])
    keys = "verdict difference low high games metric margin new old "
    keys += "metrics forfeits swings seed folder games_needed"
    return _select_fields(result, keys, forfeits=forfeits, swings=swings)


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
    all_metrics: options.AllMetrics = False,
    as_json: options.Json = False,
) -> None:
    """Find the best of many bots, or of many settings of one."""
    from arena import api
    from arena.cli.live_table import LiveTable

    tried = options.parse_pairs(tries, "--try", "KEY=A,B,C or KEY=LOW:HIGH, such as risk=0.2,0.5")
    fixed = options.parse_options(option, "--option")
    play = partial(api.race, bots, tries=tried, candidates=candidates, options=fixed)
    _run(context, play, LiveTable(), _race_json, _check_race)


def _check_race(result: "Race", expect: str) -> list[str]:
    """Return the reasons why the result fails `--expect`."""
    reasons = _describe_forfeits(result, result.winner, result.first)
    if result.verdict != "undecided" and result.winner == result.first:
        reasons += [f"no candidate beat {result.first}"] * (expect == "better")
    elif result.low is None:
        reasons.append("the race ended before a gain was measured. Raise --max-games")
    elif result.low <= (0 if expect == "better" else -result.margin):
        reasons.append(f"{result.winner} may gain as little as {result.low:+.3f}")
    return reasons


def _race_json(result: "Race") -> dict[str, Any]:
    forfeits, rows = Counter(result.faults["bot"]), result.candidates.to_dict("records")
    keys = "verdict winner options games candidates metric margin first gain low high "
    keys += "confirming_games metrics seed folder"
    candidates = [row | {"forfeits": forfeits[row["bot"]]} for row in rows]
    return _select_fields(result, keys, candidates=candidates)


def _run(
    context: typer.Context,
    play: Callable[..., _Result],
    display: Display,
    to_json: Callable[[_Result], dict[str, Any]],
    check_expectation: Callable[[_Result, str], list[str]],
) -> None:
    """Call `play` with the shared options from `context`, print its result and apply `--expect`."""
    from arena import api
    from arena.cli.run_summary import show_results

    params, resume_hint = context.params, ""
    try:
        with display:
            result = play(progress=display, **{key: params[key] for key in _SHARED_OPTIONS})
    except api.Interrupted as stop:
        echo_err("Interrupted. The figures hold for the games so far.")
        result = cast(_Result, api.report(stop.folder))
        out = Path(params["out"]) if params["out"] else None
        resume_hint = format_resume_hint(stop.folder, out, params["resume"])
    except KeyboardInterrupt:
        exit_with(130, NOT_STARTED)
    if params["as_json"]:
        for caution in result.cautions:
            display.warn(caution)
        echo_json(to_json(result))
    else:
        show_results(result, result.overview(params["all_metrics"]))
    if resume_hint:
        exit_with(130, resume_hint)
    if (expect := params["expect"]) and (reasons := check_expectation(result, expect)):
        exit_with(1, f"--expect {expect} failed: {', and '.join(reasons)}.")


def _select_fields(result: "Comparison | Race", keys: str, **values: Any) -> dict[str, Any]:
    """Return the fields in `keys` for `--json`, from `values` or else the result's attributes."""
    values |= {"games": result.games_played, "folder": str(result.folder)}
    values["metrics"] = result.metrics.to_dict("index")
    return {key: values[key] if key in values else getattr(result, key) for key in keys.split()}


def _describe_forfeits(result: "Run", *bots: str) -> list[str]:
    """Return a phrase for each of these bots that forfeited."""
    forfeits = Counter(result.faults["bot"])
    offenders = filter(forfeits.get, dict.fromkeys(bots))
    return [f"{bot} forfeited {count(forfeits[bot], 'game')}" for bot in offenders]


def format_resume_hint(folder: Path, out: Path | None, resume: bool) -> str:
    """Return a hint with the current command line, changed to resume the run in `folder`."""
    words = sys.argv[1:]
    # Add the flags last, since the last --out wins, but before any `--`, which ends the flags.
    added = ["--resume"] * (not resume) + ["--out", str(folder)] * (folder != out)
    end = words.index("--") if "--" in words else len(words)
    return f"To resume: {shell.format_command('arena', *words[:end], *added, *words[end:])}"
