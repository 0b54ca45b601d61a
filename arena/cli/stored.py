"""Commands that read a stored run: `report`, `export` and `verify`."""

import itertools
import json

import typer

from arena.cli.options import RunFolder
from arena.cli.terminal import Display, show
from arena.host.os import end_on_closed_pipe
from arena.text import count

_MOST_PROBLEMS = 50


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
    """Referee every stored game again; check shuffles and standings."""
    from arena.hearts.shuffle import commitment
    from arena.runs.verify import problems
    from arena.store.database import Store

    with Store(run) as store, Display() as display:
        found = list(itertools.islice(problems(store, display), _MOST_PROBLEMS))
        played, plan = store.counts()[0], store.plan
    for problem in found:
        show(problem)
    if found:
        more = " or more" if len(found) == _MOST_PROBLEMS else ""
        show(f"FAILED: {count(len(found), 'problem')}{more} in {run}.")
        raise typer.Exit(1)
    show(f"Seed commitment: {commitment(plan.seed)}")
    show(
        f"Verified {played:,} of {plan.games:,} games: the bots' copies, seating, shuffles, moves, "
        "totals and CSV files all agree."
    )
