"""The `arena run` command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.cli import options
from arena.cli.options import flag, integer, with_value
from arena.cli.terminal import NOT_STARTED, Display, exit_with
from arena.common import shell

_DRY_RUN_HELP = "Show the bots, the games, how often pairs meet and the longest it can take."


def run(
    config: Annotated[Path, typer.Argument(help="The tournament's YAML file.")],
    out: Annotated[
        Path | None, with_value("DIR", "The run's folder. [default: results/NAME]")
    ] = None,
    workers: options.Workers = None,
    games: Annotated[
        int | None, integer("Games a bot. More extends a run. [default: games_per_bot]")
    ] = None,
    seed: options.Seed = None,
    dry_run: Annotated[bool, flag("--dry-run", _DRY_RUN_HELP)] = False,
    update: Annotated[
        bool, flag("--update", "Take in added, changed and removed entries, and keep the games.")
    ] = False,
    fresh: Annotated[
        bool, flag("--fresh", "Move the old run to NAME.old-1 and start again.")
    ] = False,
    frozen: Annotated[bool, flag("--frozen", "Resume with the bots that the run has.")] = False,
    skip_broken: Annotated[
        bool, flag("--skip-broken", "Leave out the bots that can't start, and list them.")
    ] = False,
    cluster: options.Cluster = None,
) -> None:
    """Play a tournament, resume it, or update it."""
    from arena import api
    from arena.cli.run_summary import show_plan, show_results
    from arena.runs import tournament_request

    flags: dict[str, Any] = {"out": out, "workers": workers, "games": games, "seed": seed}
    flags |= {"update": update, "fresh": fresh, "frozen": frozen}
    flags |= {"skip_broken": skip_broken, "cluster": cluster}
    if dry_run:
        show_plan(tournament_request.build(config, Display(), **flags))
        return
    with resumable(), Display() as display:
        result = api.run(config, progress=display, **flags)
    show_results(result)


@contextmanager
def resumable() -> Iterator[None]:
    """On Ctrl-C, exit with the command that resumes the run."""
    from arena import api

    try:
        yield
    except api.Interrupted as stop:
        words = [word for word in sys.argv[1:] if word != "--fresh"]
        kept = f"Interrupted. The finished games are kept in {stop.folder}."
        exit_with(130, f"{kept}\nTo resume: {shell.format_command('arena', *words)}")
    except KeyboardInterrupt:
        exit_with(130, NOT_STARTED)
