"""The commands that read a stored run: `replay`, `report`, `export` and `verify`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.options import flag, with_value
from arena.cli.terminal import Display, echo, echo_err
from arena.common.disk import write_user_path
from arena.common.errors import InputError
from arena.common.text import count
from arena.host.os import end_on_closed_pipe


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
        # Use stderr for a symlink or a device, which may have sent the page itself to stdout.
        (echo if html.is_file() and not html.is_symlink() else echo_err)(f"Wrote {html}")
    if ask is not None:
        from arena.cli.ask_output import Printer, find_own_seat
        from arena.config import competitions, lineup
        from arena.devtools import replay_ask

        entry = lineup.resolve_bot(ask)
        seat = find_own_seat(pack, stored_game, entry.name) if seat is None else seat
        printer = Printer(pack, stored_game, seat, entry.name, deal)
        execution = competitions.choose_execution(config, [entry], Display())
        printer.show_summary(
            replay_ask.ask(pack, stored_game, seat, entry, execution, printer, Display())
        )
    elif not html:
        game_transcript.show_game(pack, stored_game, deal)


def report(run: options.RunFolder) -> None:
    """Write a run's CSV files and page again, finished or not."""
    from arena import api
    from arena.cli.run_summary import show_results

    show_results(api.report(run))


def export(
    run: options.RunOrFeedback,
    decisions: Annotated[
        bool, flag("--decisions", "A line for each pass or card that a bot chose.")
    ] = False,
    bot: Annotated[str | None, with_value("NAME", "Only this bot's games or decisions.")] = None,
) -> None:
    """Print every game, or every decision, as a line of JSON."""
    from arena.report.export import read_games
    from arena.report.training_data import read_decisions

    end_on_closed_pipe()
    for line in (read_decisions if decisions else read_games)(run, bot):
        print(json.dumps(line, separators=(",", ":")))


def verify(run: options.RunFolder) -> None:
    """Check the bots' copies, the shuffles, every move and the CSV files."""
    from arena.hearts.shuffle import commitment
    from arena.runs.verify import MAX_PROBLEMS, verify

    with Display() as display:
        result = verify(run, display)
    for line in (*result.problems, *result.remarks):
        echo(line)
    if result.problems:
        or_more = " or more" if len(result.problems) == MAX_PROBLEMS else ""
        echo(f"FAILED: {count(len(result.problems), 'problem')}{or_more} in {run}.")
        raise typer.Exit(1)
    checked = "moves, totals and CSV files" if result.files_checked else "moves and totals"
    echo(f"Seed commitment: {commitment(result.plan.stages[0].seed)}")
    if result.plan.is_updated:
        last = result.plan.stages[-1]
        echo(f"Seed commitment of stage {last.number}, the latest: {commitment(last.seed)}")
        echo(
            "Each later stage's seed was made after its versions were entered, and none is reused."
        )
    echo(
        f"Verified {result.games:,} of {result.plan.games:,} games: the bots' copies, seating, "
        f"shuffles, {checked} all agree."
    )
