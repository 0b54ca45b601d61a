"""The commands for a competition's site: `invite` and `serve`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.options import flag, with_value
from arena.cli.terminal import Display, echo_csv, echo_err


def invite(
    folder: options.Competition,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME...", help="Each also names that bot. [default: all who have no link]"
        ),
    ] = None,
    url: Annotated[
        str | None, with_value("URL", "The site's address. [default: the last given]", "--url")
    ] = None,
    from_file: Annotated[
        Path | None, with_value("FILE", "A course system's class list, or a typed one.", "--from")
    ] = None,
    renew: Annotated[bool, flag("--renew", "Replace these people's lost or leaked links.")] = False,
    organiser: Annotated[
        bool, flag("--organiser", "The links are for organisers, who have no bot.")
    ] = False,
    add_doubtful: options.AddDoubtful = False,
) -> None:
    """Print each entrant's personal link to the site, as CSV."""
    from arena.competition import invitations
    from arena.competition.roster.commands import read_list

    options.refuse_repeated("--from")
    listed = read_list(from_file, Display()) if from_file else []
    invitations.invite(
        folder,
        [*(names or ()), *listed],
        url,
        Display(),
        renew=renew,
        organiser=organiser,
        add_doubtful=add_doubtful,
        deliver=lambda created: echo_csv([("name", "link"), *created]),
    )
    echo_err("Give each link to its owner alone. arena keeps only a hash, and can't show it again.")


def serve(
    folder: options.Competition,
    host: Annotated[
        str, with_value("ADDRESS", "Where to listen. 0.0.0.0 is for all networks.")
    ] = "127.0.0.1",
    port: Annotated[int, with_value("N", "With 0, any that is free.", min=0, max=65535)] = 8000,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Serve a competition's site: uploads, their checks and a live ladder."""
    from arena.web import server

    server.serve(folder, host, port, workers, cluster, Display())
