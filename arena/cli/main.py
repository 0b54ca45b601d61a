"""The `arena` command: its list of commands, and how every one of them ends."""

import io
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from arena import __version__
from arena.cli import compare, competition, machine, play, replay, stored, tournament
from arena.cli.terminal import complain
from arena.errors import ArenaError, InputError, host_error

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    tournament.run,
    compare.compare,
    competition.new,
    competition.check,
    competition.submit,
    competition.init,
    play.play,
    replay.replay,
    stored.report,
    stored.export,
    stored.verify,
    machine.bots,
    machine.doctor,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"arena {__version__}")
        raise typer.Exit


@app.callback()
def _arena(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A tournament runner for Hearts bots."""


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The sums are small, and a thread for each core would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="arena")
    except (ArenaError, OSError) as error:
        complain(str(host_error(error) if isinstance(error, OSError) else error))
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        with suppress(OSError):
            sys.stdout.flush()


def _interrupt(number: int, frame: object) -> None:
    """A second Ctrl-C ends the command at once. The workers then clear up by themselves."""
    signal.signal(signal.SIGINT, lambda number, frame: os._exit(130))
    for other in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(other, lambda number, frame: None)
    raise KeyboardInterrupt
