"""`arena replay`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import RunOrFeedback
from arena.cli.terminal import Display, show, tell
from arena.common.disk import write_user_path
from arena.common.errors import InputError


def replay(
    run: RunOrFeedback,
    game: Annotated[int, typer.Argument(metavar="GAME", help="Its number in games.csv.")],
    deal: Annotated[int | None, typer.Option(metavar="N", help="Show only this deal.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it as a page.")] = None,
    ask: Annotated[
        str | None, typer.Option(metavar="BOT", help="Put a seat's requests to this bot again.")
    ] = None,
    seat: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=3, help="For --ask. [default: the bot's own]"),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For --ask: take python, mounts and sandbox from it."),
    ] = None,
) -> None:
    """Show a stored game, or put it to a bot again."""
    from arena.cli import game_transcript
    from arena.store import game_pack

    source, played = game_pack.find(run, game)
    deals = len(played.record.deals)
    if deal is not None and not 1 <= deal <= deals:
        raise InputError(f"Game {game} has deals 1 to {deals}. Give one of those to --deal.")
    if ask is None and seat is not None:
        raise InputError("--seat says whose requests --ask puts to a bot. Add --ask BOT.")
    if html:
        from arena.report.html import page

        if html.is_dir():
            raise InputError(f"{html} is a folder. Give --html a file, such as game.html.")
        write_user_path(html, page.replay(source, played, deal or 1).encode())
        # A link or a device may lead to stdout, where the page is.
        (show if html.is_file() and not html.is_symlink() else tell)(f"Wrote {html}")
    if ask is not None:
        from arena.cli.ask_output import Printer, own_seat
        from arena.config import competitions, lineup
        from arena.devtools import ask as asking

        entry = lineup.resolve_bot(ask)
        seat = own_seat(source, played, entry.name) if seat is None else seat
        printer = Printer(source, played, seat, entry.name, deal)
        execution = competitions.choose_execution(config, [entry], Display())
        printer.sum_up(asking.ask(source, played, seat, entry, execution, printer, Display()))
    elif not html:
        game_transcript.show_game(source, played, deal)
