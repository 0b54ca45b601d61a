"""Run a comparison or a race: handle Ctrl-C, print the verdict, and apply `--expect`."""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import typer

from arena.cli.terminal import NOT_STARTED, Display, echo_err, echo_json, exit_with
from arena.common import shell
from arena.common.text import count

if TYPE_CHECKING:
    from arena.api import Comparison, Race, Run

_Result = TypeVar("_Result", bound="Run")
_SHARED_OPTIONS = (
    "field metric margin max_games seed out workers config resume trust cluster".split()
)


def run(
    context: typer.Context,
    play: Callable[..., _Result],
    display: Display,
    to_json: Callable[[_Result], dict[str, Any]],
    check_expectation: Callable[[_Result, str], list[str]],
) -> None:
    """Call `play` with the options that both commands share, which are read from `context`."""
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
        show_results(result)
    if resume_hint:
        exit_with(130, resume_hint)
    if (expect := params["expect"]) and (reasons := check_expectation(result, expect)):
        exit_with(1, f"--expect {expect} failed: {', and '.join(reasons)}.")


def select_fields(result: "Comparison | Race", keys: str, **values: Any) -> dict[str, Any]:
    """Return these fields for `--json`. One that is not in `values` is the result's attribute."""
    values |= {"games": result.games_played, "folder": str(result.folder)}
    values["metrics"] = result.metrics.to_dict("index")
    return {key: values[key] if key in values else getattr(result, key) for key in keys.split()}


def describe_forfeits(result: "Run", *bots: str) -> list[str]:
    """Return a phrase for each of these bots that forfeited."""
    forfeits = Counter(result.faults["bot"])
    offenders = filter(forfeits.get, dict.fromkeys(bots))
    return [f"{bot} forfeited {count(forfeits[bot], 'game')}" for bot in offenders]


def format_resume_hint(folder: Path, out: Path | None, resume: bool) -> str:
    """Return the hint that repeats this command so that it resumes the run in `folder`."""
    words = sys.argv[1:]
    # Of two --out flags the last counts, and after `--` no word is a flag.
    added = ["--resume"] * (not resume) + ["--out", str(folder)] * (folder != out)
    end = words.index("--") if "--" in words else len(words)
    return f"To resume: {shell.format_command('arena', *words[:end], *added, *words[end:])}"
