"""The `arena replay` command."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.options import with_value
from arena.cli.terminal import Display, echo, echo_err
from arena.common.disk import write_user_path
from arena.common.errors import InputError


def replay(
    run: options.RunOrFeedback,
    game: Annotated[int, typer.Argument(metavar="GAME", help="Its number in games.csv.")],
    deal: Annotated[int | None, with_value("N", "Show only this deal.")] = None,
    html: Annotated[Path | None, with_value("FILE", "Write it as a page.")] = None,
    ask: Annotated[
        str | None, with_value("BOT", "Put a seat's requests to this bot again.")
    ] = None,
    seat: Annotated[
        int | None, with_value("N", "For --ask. [default: the bot's own]", min=0, max=3)
    ] = None,
    config: Annotated[
        Path | None, with_value("FILE", "For --ask: take python, mounts and sandbox from it.")
    ] = None,
) -> None:
    """Show a stored game, or put it to a bot again."""
    from arena.cli import game_transcript
    from arena.store import game_pack

    pack, stored_game = game_pack.find(run, game)
    deals = len(stored_game.record.deals)
    if deal is not None and not 1 <= deal <= deals:
        raise InputError(f"Game {game} has deals 1 to {deals}. Give one of those to --deal.")
    if ask is None and seat is not None:
        raise InputError("--seat says whose requests --ask puts to a bot. Add --ask BOT.")
    if html:
        from arena.report.html import page

        if html.is_dir():
            raise InputError(f"{html} is a folder. Give --html a file, such as game.html.")
        write_user_path(html, page.render_game(pack, stored_game, deal or 1).encode())
        # A link or a device may lead to stdout, where the page is.
        (echo if html.is_file() and not html.is_symlink() else echo_err)(f"Wrote {html}")
    if ask is not None:
        from arena.cli.ask_output import Printer, find_own_seat
        from arena.config import competitions, lineup
        from arena.devtools import ask as rerunning

        entry = lineup.resolve_bot(ask)
        seat = find_own_seat(pack, stored_game, entry.name) if seat is None else seat
        printer = Printer(pack, stored_game, seat, entry.name, deal)
        execution = competitions.choose_execution(config, [entry], Display())
        printer.show_summary(
            rerunning.ask(pack, stored_game, seat, entry, execution, printer, Display())
        )
    elif not html:
        game_transcript.show_game(pack, stored_game, deal)
