"""Progress and warnings on stderr, tables and sentences on stdout. Users' text stays text."""

import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from arena.common.progress import DecisionProgress
from arena.common.text import count, printable
from arena.common.times import format_duration

if TYPE_CHECKING:
    from rich.table import Table

_PLAIN_LINE_S = 10


def tell(text: str) -> None:
    """To stderr, which may be gone after a hang-up."""
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    tell(f"Error: {text}")


def show(text: str = "") -> None:
    print(printable(text))


def read_line(prompt: str) -> str:
    """With its newline, so that nothing at all is the end of the input."""
    try:
        return input(prompt) + "\n"
    except EOFError:
        return ""
    except UnicodeError:
        return "\ufffd\n"


def paragraph(text: str) -> None:
    """Wrapped on a terminal, and one line in a pipe."""
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
    show(text)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int]) -> None:
    """Columns are aligned right, but for those in `left`. No cell is ever cut short."""
    from rich.console import Console

    console = Console(width=1000)
    console.print(grid(headers, rows, left, console.options.ascii_only))


def grid(
    headers: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int], ascii_only: bool
) -> "Table":
    from rich import box
    from rich.table import Table
    from rich.text import Text

    lines = box.SIMPLE_HEAD
    if ascii_only:
        # Left to itself, rich would change to a box with bars between the columns.
        lines = box.Box(str(lines).replace("─", "-"), ascii=True)
    cells = Table(box=lines, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, header in enumerate(headers):
        cells.add_column(Text(header), justify="left" if column in left else "right", no_wrap=True)
    for row in rows:
        cells.add_row(*(Text(printable(str(cell))) for cell in row))
    return cells


class Display(DecisionProgress):
    """A bar on a terminal; a plain line now and then in a log."""

    def __init__(self, open_ended: bool = False) -> None:
        self._open_ended = open_ended
        self._bar: Any = None
        self._estimate = ""
        self._first: tuple[float, int] | None = None
        self._last_line, self._last_played = 0.0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._close_bar()

    def say(self, text: str) -> None:
        self._close_bar()
        tell(text)

    def warn(self, text: str) -> None:
        self.say(f"Warning: {text}")

    def estimate(self, text: str) -> None:
        self._estimate = text

    def games(self, played: int, planned: int, forfeits: int) -> None:
        state = ", ".join(filter(None, [self._estimate, count(forfeits, "forfeit")]))
        self._count(played, planned, "games", state)

    def decisions(self, valued: int, planned: int) -> None:
        self._count(valued, planned, "decisions", "")

    def _count(self, played: int, planned: int, unit: str, state: str) -> None:
        if sys.stderr.isatty():
            with suppress(OSError):
                self._draw(played, planned, unit, state)
            return
        now = time.monotonic()
        if self._first is None:
            self._first, self._last_line = (now, played), now
        started, before = self._first
        closing = played == planned != self._last_played
        if played > before and (now - self._last_line > _PLAIN_LINE_S or closing):
            self._last_line, self._last_played = now, played
            left = format_duration((now - started) / (played - before) * (planned - played))
            ending = "" if self._open_ended or played == planned else f", about {left} left"
            most = "at most " if self._open_ended else ""
            tell(f"{played:,} of {most}{planned:,} {unit}{state and ', '}{state}{ending}")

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
