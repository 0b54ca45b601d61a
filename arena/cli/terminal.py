"""Print progress and warnings to stderr, and results to stdout. Users' text is never markup."""

import codecs
import json
import math
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, Self

import typer

from arena.cli import streams
from arena.common.progress import DecisionProgress
from arena.common.text import count, printable, spreadsheet_csv
from arena.common.times import format_duration

if TYPE_CHECKING:
    from rich.table import Table

NOT_STARTED = "Interrupted before the first game. Run the same command to start."
_LOG_INTERVAL_S = 10


def echo_err(text: str) -> None:
    """Print a line to stderr, which may be closed after a hang-up."""
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


def echo(text: str = "") -> None:
    print(printable(text))


def exit_with(code: int, message: str) -> NoReturn:
    """Print a message to stderr and exit. Flush stdout first, so the message is last in a log."""
    streams.flush()
    echo_err(message)
    sys.exit(code)


def echo_json(data: dict[str, Any]) -> None:
    """Print the output of `--json`. JSON has no NaN, so that becomes null."""
    constants = {"NaN": None, "Infinity": math.inf, "-Infinity": -math.inf}
    print(json.dumps(json.loads(json.dumps(data), parse_constant=constants.get)))


def read_line(prompt: str) -> str:
    """Read a line with its newline, or return an empty string at the end of the input."""
    try:
        return input(prompt) + "\n"
    except EOFError:
        return ""
    except UnicodeError:
        return "\ufffd\n"


def echo_paragraph(text: str) -> None:
    """Print text wrapped on a terminal, and as one line in a pipe."""
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
    echo(text)


def echo_csv(rows: Iterable[Sequence[str]]) -> None:
    """Print a table as CSV. Redirected to a file, it opens correctly in a spreadsheet."""
    sheet = spreadsheet_csv(rows)
    typer.echo(sheet.removeprefix(codecs.BOM_UTF8) if sys.stdout.isatty() else sheet, nl=False)


def echo_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int]
) -> None:
    """Print a table with no cell cut short. Columns not listed in `left` are aligned right."""
    from rich.console import Console

    console = Console(width=1000)
    console.print(build_table(headers, rows, left, console.options.ascii_only))


def build_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int], ascii_only: bool
) -> "Table":
    from rich import box
    from rich.table import Table
    from rich.text import Text

    border = box.SIMPLE_HEAD
    if ascii_only:
        # By default, rich would switch to a box with bars between the columns.
        border = box.Box(str(border).replace("─", "-"), ascii=True)
    result = Table(box=border, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, header in enumerate(headers):
        result.add_column(Text(header), justify="left" if column in left else "right", no_wrap=True)
    for row in rows:
        result.add_row(*(Text(printable(str(cell))) for cell in row))
    return result


class Display(DecisionProgress):
    """A progress display: a bar on a terminal, or an occasional plain line in a log."""

    def __init__(self, open_ended: bool = False) -> None:
        self._open_ended = open_ended
        self._bar: Any = None
        self._estimate = ""
        self._start: tuple[float, int] | None = None
        self._last_log_time, self._last_logged = 0.0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._close_bar()

    def say(self, text: str) -> None:
        self._close_bar()
        echo_err(text)

    def warn(self, text: str) -> None:
        self.say(f"Warning: {text}")

    def estimate(self, text: str) -> None:
        self._estimate = text

    def games(self, played: int, planned: int, forfeits: int) -> None:
        state = ", ".join(filter(None, [self._estimate, count(forfeits, "forfeit")]))
        self._update(played, planned, "games", state)

    def decisions(self, valued: int, planned: int) -> None:
        self._update(valued, planned, "decisions", "")

    def _update(self, played: int, planned: int, unit: str, state: str) -> None:
        if sys.stderr.isatty():
            with suppress(OSError):
                self._draw(played, planned, unit, state)
            return
        now = time.monotonic()
        if self._start is None:
            self._start, self._last_log_time = (now, played), now
        started, before = self._start
        just_finished = played == planned != self._last_logged
        if played > before and (now - self._last_log_time > _LOG_INTERVAL_S or just_finished):
            self._last_log_time, self._last_logged = now, played
            remaining = format_duration((now - started) / (played - before) * (planned - played))
            eta = "" if self._open_ended or played == planned else f", about {remaining} left"
            at_most = "at most " if self._open_ended else ""
            echo_err(f"{played:,} of {at_most}{planned:,} {unit}{state and ', '}{state}{eta}")

    def _draw(self, played: int, planned: int, unit: str, state: str) -> None:
        if self._bar is None:
            from tqdm import tqdm

            tqdm.monitor_interval = 0
            layout = "{percentage:3.0f}% |{bar}| {n:,}/{total:,} {unit}, {remaining} left{postfix}"
            self._bar = tqdm(
                total=planned,
                initial=played,
                unit=unit,
                bar_format="{n:,} {unit} in {elapsed}{postfix}" if self._open_ended else layout,
                dynamic_ncols=True,
                miniters=0,
                smoothing=0.02,
                leave=False,
            )
        self._bar.set_postfix_str(state, refresh=False)
        self._bar.update(played - self._bar.n)

    def _close_bar(self) -> None:
        if self._bar is not None:
            with suppress(OSError):
                self._bar.close()
            self._bar = None
