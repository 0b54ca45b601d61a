"""Define how long-running work reports its progress to the command line or a notebook."""

import warnings
from collections.abc import Callable


class Progress:
    """A receiver of progress reports. This one is silent, but issues Python warnings."""

    def say(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=2)

    def games(self, played: int, planned: int, forfeits: int) -> None:
        pass

    def estimate(self, text: str) -> None:
        """Report a comparison's current estimate, or a race's current state."""


class TableProgress(Progress):
    """A Progress that can also show a live table. A caller's own object needs only the base."""

    def table(self, rows: Callable[[], list[list[str]]]) -> None:
        """Show a race's standings. `rows` computes them on demand, with the headings first."""


class DecisionProgress(Progress):
    """A Progress that counts a review's decisions instead of games, which finish less often."""

    def decisions(self, valued: int, planned: int) -> None:
        pass
