"""Commands that read a stored run: `report`, `export` and `verify`."""

import json
from typing import Annotated

import typer

from arena.cli.options import RunFolder, RunOrFeedback
from arena.cli.terminal import Display, show
from arena.common.text import count
from arena.host.os import end_on_closed_pipe


def report(run: RunFolder) -> None:
    """Write a run's CSV files and page again, finished or not."""
    from arena import api
    from arena.cli.run_summary import show_results

    show_results(api.report(run))


def export(
    run: RunOrFeedback,
    decisions: Annotated[
        bool, typer.Option("--decisions", help="A line for each pass or card that a bot chose.")
    ] = False,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this bot's games or decisions.")
    ] = None,
) -> None:
    """Print every game, or every decision, as a line of JSON."""
    from arena.report.decisions import decisions_in
    from arena.report.export import games_in

    end_on_closed_pipe()
    for line in (decisions_in if decisions else games_in)(run, bot):
        print(json.dumps(line, separators=(",", ":")))


def verify(run: RunFolder) -> None:
    """Check the bots' copies, the shuffles, every move and the CSV files."""
    from arena.hearts.shuffle import commitment
    from arena.runs.verify import MOST_PROBLEMS, verify

    with Display() as display:
        found = verify(run, display)
    for line in (*found.problems, *found.remarks):
        show(line)
    if found.problems:
        more = " or more" if len(found.problems) == MOST_PROBLEMS else ""
        show(f"FAILED: {count(len(found.problems), 'problem')}{more} in {run}.")
        raise typer.Exit(1)
    checked = "moves, totals and CSV files" if found.files_checked else "moves and totals"
    show(f"Seed commitment: {commitment(found.plan.stages[0].seed)}")
    if found.plan.is_updated:
        last = found.plan.stages[-1]
        show(f"Seed commitment of stage {last.number}, the latest: {commitment(last.seed)}")
        show(
            "Each later stage's seed was made after its versions were entered, and none is reused."
        )
    show(
        f"Verified {found.games:,} of {found.plan.games:,} games: the bots' copies, seating, "
        f"shuffles, {checked} all agree."
    )
