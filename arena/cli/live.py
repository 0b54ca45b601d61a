"""A race's table in the terminal, drawn again as it changes."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from arena.cli.terminal import Display, grid
from arena.progress import Scoreboard
from arena.text import printable
from arena.times import duration

_REDRAW_S = 0.25
_MOST_ROWS = 20
# For the headings, the rule, the count of those left out, the progress and the cursor.
_OTHER_LINES = 5


class LiveTable(Display, Scoreboard):
    """In place of the bar. A log gets the plain lines of any other run."""

    def __init__(self) -> None:
        super().__init__(open_ended=True)
        self._console = Console(stderr=True)
        self._live: Live | None = None
        self._rows: Callable[[], list[list[str]]] = list
        self._began, self._drawn = time.monotonic(), 0.0

    def table(self, rows: Callable[[], list[list[str]]]) -> None:
        self._rows = cache(rows)

    def _draw(self, played: int, planned: int, state: str) -> None:
        if (now := time.monotonic()) - self._drawn < _REDRAW_S:
            return
        self._drawn = now
        if self._live is None:
            self._live = Live(
                console=self._console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        progress = printable(f"{played:,} games in {duration(now - self._began)}, {state}")
        self._live.update(Group(*self._standing(), Text(progress, no_wrap=True)), refresh=True)

    def _standing(self) -> list[RenderableType]:
        if not (lines := self._rows()):
            return []
        headings, *rows = lines
        room = max(1, min(_MOST_ROWS, self._console.height - _OTHER_LINES))
        left, ascii_only = [0, len(headings) - 1], self._console.options.ascii_only
        more = [Text(f"and {len(rows) - room} more")] * (len(rows) > room)
        return [grid(headings, rows[:room], left, ascii_only), *more]

    def _close_bar(self) -> None:
        if self._live is not None:
            with suppress(OSError):
                self._live.stop()
            self._live = None
