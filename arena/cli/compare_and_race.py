"""What `compare` and `race` do alike: stop at Ctrl-C, show the verdict, and serve as a gate."""

import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import typer

from arena.cli import streams
from arena.cli.terminal import Display, tell
from arena.common import shell

if TYPE_CHECKING:
    from arena.api import Run

_Result = TypeVar("_Result", bound="Run")


def expectation(text: str) -> str:
    from arena.config.schema import normalize_keyword

    word = normalize_keyword(text).replace("_", "-")
    if word not in ("better", "not-worse"):
        raise typer.BadParameter("give better or not-worse.")
    return word


def played(
    play: Callable[..., _Result], display: Display, out: Path | None, resume: bool
) -> tuple[_Result, str]:
    """The result, and how to go on if it was interrupted."""
    from arena import api

    try:
        with display:
            return play(progress=display), ""
    except api.Interrupted as stop:
        tell("Interrupted. The figures hold for the games so far.")
        return cast(_Result, api.report(stop.folder)), to_resume(stop.folder, out, resume)
    except KeyboardInterrupt:
        tell("Interrupted before the first game. Run the same command to start.")
        raise typer.Exit(130) from None


def present(result: "Run", data: dict[str, Any] | None, way_on: str) -> None:
    """For people, unless there is `data` for `--json`."""
    from arena.cli.run_summary import show_results

    if data:
        for caution in result.cautions:
            tell(f"Warning: {caution}")
        print(json.dumps(data))
    else:
        show_results(result)
    if way_on:
        _say_last(way_on)
        raise typer.Exit(130)


def gate(expect: str, shortfalls: list[str]) -> None:
    if shortfalls:
        _say_last(f"--expect {expect} failed: {', and '.join(shortfalls)}.")
        raise typer.Exit(1)


def _say_last(text: str) -> None:
    """Also in a log that takes both streams."""
    streams.flush()
    tell(text)


def plain(figures: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(figures, dict):
        return {key: plain(value) for key, value in figures.items()}
    return None if isinstance(figures, float) and math.isnan(figures) else figures


def to_resume(folder: Path, out: Path | None, resume: bool) -> str:
    """The line that gives this command again, so that it goes on in `folder`."""
    words = sys.argv[1:]
    # Of two --out flags the last counts, and after `--` no word is a flag.
    more = ["--resume"] * (not resume) + ["--out", str(folder)] * (folder != out)
    end = words.index("--") if "--" in words else len(words)
    return f"To resume: {shell.line('arena', *words[:end], *more, *words[end:])}"
