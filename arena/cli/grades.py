"""The `arena grades` command."""

from pathlib import Path
from typing import Annotated

from arena.cli import options
from arena.cli.options import flag, integer, with_value
from arena.cli.run_command import resumable
from arena.cli.terminal import Display, echo, echo_paragraph


def grades(
    folder: options.Competition,
    into: Annotated[
        Path | None, with_value("EXPORT", "The course system's gradebook export, to fill.")
    ] = None,
    column: Annotated[
        str | None, with_value("TITLE", "The export's column. [default: its only assignment]")
    ] = None,
    to: Annotated[Path | None, with_value("FILE", "Where to write the filled gradebook.")] = None,
    feedback: Annotated[
        Path | None, with_value("ZIP", "Pack the feedback for upload to Moodle or Canvas.")
    ] = None,
    games: Annotated[
        int | None, integer("Games a bot. More narrow the intervals. [default: 360]")
    ] = None,
    workers: options.Workers = None,
    fresh: Annotated[
        bool, flag("--fresh", "Move the old run aside and grade everybody again.")
    ] = False,
    cluster: options.Cluster = None,
) -> None:
    """Give each person a mark, from games against fixed opponents."""
    from arena import api
    from arena.cli.run_summary import show_overview
    from arena.report.feedback import FOLDER

    options.refuse_repeated("--into", "--column", "--to", "--feedback")
    with resumable(), Display() as display:
        result = api.grades(
            folder,
            into=into,
            column=column,
            to=to,
            feedback=feedback,
            games=games,
            workers=workers,
            fresh=fresh,
            cluster=cluster,
            progress=display,
        )
    show_overview(result.run.overview())
    echo(f"Feedback for each student: {result.run.folder / FOLDER}")
    echo(f"Report: {result.run.folder / 'report.html'}")
    for path, description in result.files.items():
        echo(f"Wrote {path}: {description}.")
    echo()
    for caution in result.cautions:
        echo_paragraph(f"Note: {caution}")
    echo_paragraph(result.summary)
