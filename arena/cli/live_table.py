"""Show a race's table in the terminal, and redraw it as it changes."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from arena.cli.terminal import Display, build_table
from arena.common.progress import TableProgress
from arena.common.text import printable
from arena.common.times import format_duration
from arena.report.race_summary import HEADINGS, TEXT_COLUMNS

MAX_ROWS = 20
_REDRAW_S = 0.25
_MIN_HEADING_WIDTH = 5
_GUTTER = 2
# Lines for the headings, their underline, the hidden-row count, the progress, the cursor and a ^C.
_RESERVED_LINES = 6


def fit_to_width(lines: list[list[str]], width: int) -> list[list[str]]:
    """Fit a table to `width`: first shorten the options' headings, then drop the last options."""
    headings, *rows = lines
    fixed, keys = headings[: len(HEADINGS)], headings[len(HEADINGS) :]
    longest = max([_MIN_HEADING_WIDTH, *map(len, keys)])
    cuts = [(len(keys), size) for size in range(longest, _MIN_HEADING_WIDTH, -1)]
    cuts += [(kept, _MIN_HEADING_WIDTH) for kept in range(len(keys), -1, -1)]
    for kept, size in cuts:
        shown = [*fixed, *(key[:size] for key in keys[:kept])]
        lines = [shown, *(row[: len(shown)] for row in rows)]
        if sum(max(map(cell_len, each)) + _GUTTER for each in zip(*lines, strict=True)) <= width:
            break
    return lines


class LiveTable(Display, TableProgress):
    """A progress display with a table in place of the bar. A log still gets plain lines."""

    def __init__(self) -> None:
        super().__init__(open_ended=True)
        self._console = Console(stderr=True)
        self._live: Live | None = None
        self._rows: Callable[[], list[list[str]]] = list
        self._start_time, self._last_draw_time = time.monotonic(), 0.0

    def table(self, rows: Callable[[], list[list[str]]]) -> None:
        self._rows = cache(rows)

    def _draw(self, played: int, planned: int, unit: str, state: str) -> None:
        if (now := time.monotonic()) - self._last_draw_time < _REDRAW_S:
            return
        self._last_draw_time = now
        if self._live is None:
            self._live = Live(
                console=self._console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        progress = printable(
            f"{played:,} {unit} in {format_duration(now - self._start_time)}, {state}"
        )
        self._live.update(Group(*self._render_table(), Text(progress, no_wrap=True)), refresh=True)

    def _render_table(self) -> list[RenderableType]:
        if not (lines := self._rows()):
            return []
        max_rows = max(1, min(MAX_ROWS, self._console.height - _RESERVED_LINES))
        headings, *rows = fit_to_width(lines[: max_rows + 1], self._console.width)
        more = [Text(f"and {len(lines) - 1 - max_rows} more")] * (len(lines) - 1 > max_rows)
        return [build_table(headings, rows, TEXT_COLUMNS, self._console.options.ascii_only), *more]

    def _close_bar(self) -> None:
        if self._live is not None:
            with suppress(OSError):
                self._live.stop()
            self._live = None
