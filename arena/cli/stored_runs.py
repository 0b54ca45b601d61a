"""The commands that read a stored run: `report`, `export` and `verify`."""

import json
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.options import flag, with_value
from arena.cli.terminal import Display, show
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
    from arena.report.decisions import decisions_in
    from arena.report.export import games_in

    end_on_closed_pipe()
    for line in (decisions_in if decisions else games_in)(run, bot):
        print(json.dumps(line, separators=(",", ":")))


def verify(run: options.RunFolder) -> None:
    """Check the bots' copies, the shuffles, every move and the CSV files."""
    from arena.hearts.shuffle import commitment
    from arena.runs.verify import MOST_PROBLEMS, verify

    with Display() as display:
        result = verify(run, display)
    for line in (*result.problems, *result.remarks):
        show(line)
    if result.problems:
        or_more = " or more" if len(result.problems) == MOST_PROBLEMS else ""
        show(f"FAILED: {count(len(result.problems), 'problem')}{or_more} in {run}.")
        raise typer.Exit(1)
    checked = "moves, totals and CSV files" if result.files_checked else "moves and totals"
    show(f"Seed commitment: {commitment(result.plan.stages[0].seed)}")
    if result.plan.is_updated:
        last = result.plan.stages[-1]
        show(f"Seed commitment of stage {last.number}, the latest: {commitment(last.seed)}")
        show(
            "Each later stage's seed was made after its versions were entered, and none is reused."
        )
    show(
        f"Verified {result.games:,} of {result.plan.games:,} games: the bots' copies, seating, "
        f"shuffles, {checked} all agree."
    )
