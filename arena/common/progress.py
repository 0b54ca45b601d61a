"""How work in hand tells the command line, or a notebook, what is going on."""

import warnings
from collections.abc import Callable


class Progress:
    """Silent but for warnings, which become Python warnings."""

    def say(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=2)

    def games(self, played: int, planned: int, forfeits: int) -> None:
        pass

    def estimate(self, text: str) -> None:
        """A comparison's figure so far, or how a race stands."""


class Scoreboard(Progress):
    """For whoever can show a whole table as it changes."""

    def table(self, rows: Callable[[], list[list[str]]]) -> None:
        """How a race stands, with the headings first. They are worked out only if asked for."""


class Tally(Progress):
    """For whoever can count a review's decisions, which come faster than its games."""

    def decisions(self, valued: int, planned: int) -> None:
        pass
