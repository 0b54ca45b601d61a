"""The commands that read a stored run: `report`, `export` and `verify`."""

import json
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.options import flag, with_value
from arena.cli.terminal import Display, echo
from arena.common.text import count
from arena.host.os import end_on_closed_pipe


def report(run: options.RunFolder) -> None:
    """Write a run's CSV files and page again, finished or not."""
    from arena import api
    from arena.cli.run_summary import show_results

    show_results(api.report(run))


def export(
    run: options.RunOrFeedback,
    decisions: Annotated[
        bool, flag("--decisions", "A line for each pass or card that a bot chose.")
    ] = False,
    bot: Annotated[str | None, with_value("NAME", "Only this bot's games or decisions.")] = None,
) -> None:
    """Print every game, or every decision, as a line of JSON."""
    from arena.report.decisions import read_decisions
    from arena.report.export import read_games

    end_on_closed_pipe()
    for line in (read_decisions if decisions else read_games)(run, bot):
        print(json.dumps(line, separators=(",", ":")))


def verify(run: options.RunFolder) -> None:
    """Check the bots' copies, the shuffles, every move and the CSV files."""
    from arena.hearts.shuffle import commitment
    from arena.runs.verify import MAX_PROBLEMS, verify

    with Display() as display:
        result = verify(run, display)
    for line in (*result.problems, *result.remarks):
        echo(line)
    if result.problems:
        or_more = " or more" if len(result.problems) == MAX_PROBLEMS else ""
        echo(f"FAILED: {count(len(result.problems), 'problem')}{or_more} in {run}.")
        raise typer.Exit(1)
    checked = "moves, totals and CSV files" if result.files_checked else "moves and totals"
    echo(f"Seed commitment: {commitment(result.plan.stages[0].seed)}")
    if result.plan.is_updated:
        last = result.plan.stages[-1]
        echo(f"Seed commitment of stage {last.number}, the latest: {commitment(last.seed)}")
        echo(
            "Each later stage's seed was made after its versions were entered, and none is reused."
        )
    echo(
        f"Verified {result.games:,} of {result.plan.games:,} games: the bots' copies, seating, "
        f"shuffles, {checked} all agree."
    )
