"""Commands that read a stored run: `report`, `export` and `verify`."""

import json

import typer

from arena.cli.options import RunFolder
from arena.cli.terminal import Display, show
from arena.host.os import end_on_closed_pipe
from arena.text import count


def report(run: RunFolder) -> None:
    """Write a run's CSV files and page again, finished or not."""
    from arena import api
    from arena.cli.summary import show_results

    show_results(api.report(run))


def export(run: RunFolder) -> None:
    """Print every game as a line of JSON."""
    from arena.report.export import game_data
    from arena.store.database import Store

    end_on_closed_pipe()
    with Store(run) as store:
        for game in store.games():
            print(json.dumps(game_data(store.plan, game), separators=(",", ":")))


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
    show(f"Seed commitment: {commitment(found.plan.seed)}")
    if found.plan.updates:
        last = found.plan.stages[-1]
        show(f"Seed commitment of stage {last.number}, the latest: {commitment(last.seed)}")
        show(
            "Each later stage's seed was made after its versions were entered, and none is reused."
        )
    show(
        f"Verified {found.games:,} of {found.plan.games:,} games: the bots' copies, seating, "
        f"shuffles, {checked} all agree."
    )
