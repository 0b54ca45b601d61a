"""The commands of the site: `invite` and `serve`."""

import codecs
import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.terminal import Display, tell
from arena.common.text import spreadsheet_csv

Competition = Annotated[Path, typer.Argument(metavar="DIR", help="The competition's folder.")]


def invite(
    folder: Competition,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME...", help="Each also names that bot.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="The site's address. [default: the last given]"),
    ] = None,
    from_file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="More names, one a line.")
    ] = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="Replace these people's lost or leaked links.")
    ] = False,
    organiser: Annotated[
        bool, typer.Option("--organiser", help="The links are for organisers, who have no bot.")
    ] = False,
) -> None:
    """Print each entrant's personal link to the site, as CSV."""
    from arena.competition import invitations

    def show(made: list[invitations.Invitation]) -> None:
        sheet = spreadsheet_csv([("name", "link"), *made])
        typer.echo(sheet.removeprefix(codecs.BOM_UTF8) if sys.stdout.isatty() else sheet, nl=False)

    wanted = [*(names or ()), *(invitations.names_in(from_file) if from_file else ())]
    invitations.invite(
        folder, wanted, url, Display(), renew=renew, organiser=organiser, deliver=show
    )
    tell("Give each link to its owner alone. arena keeps only a hash, and can't show it again.")


def serve(
    folder: Competition,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 is for all networks.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="With 0, any that is free.")
    ] = 8000,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Serve a competition's site: uploads, their checks and a live ladder."""
    from arena.web import server

    server.serve(folder, host, port, workers, cluster, Display())
