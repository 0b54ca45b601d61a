"""Define the Typer application and register its commands."""

from typing import Annotated

import typer

from arena import __version__
from arena.cli import (
    bots_and_doctor,
    compare_and_race,
    competition,
    grades,
    play,
    review,
    roster,
    run_command,
    site,
    stored_runs,
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    run_command.run,
    compare_and_race.compare,
    compare_and_race.race,
    competition.new,
    competition.check,
    competition.submit,
    competition.init,
    competition.import_,
    roster.roster,
    grades.grades,
    site.invite,
    site.serve,
    play.play,
    stored_runs.replay,
    review.review,
    stored_runs.report,
    stored_runs.export,
    stored_runs.verify,
    bots_and_doctor.bots,
    bots_and_doctor.doctor,
):
    app.command(command.__name__.rstrip("_"))(command)


def _show_version(requested: bool) -> None:
    if requested:
        print(f"arena {__version__}")
        raise typer.Exit


@app.callback()
def _arena(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A tournament runner for Hearts bots."""
