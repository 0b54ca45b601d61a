"""Turn points a deal into marks, by straight lines between reference bots whose marks are given.

Below the weakest reference bot, the line runs on to a mark of 0 at the worst possible figure. Above
the strongest, the mark stays at that bot's. docs/statistics.md has the method of the interval.
"""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from arena.stats.intervals import ALPHA
from arena.stats.strength import Strength

_GRID_STEPS = 4000
_POINTS_DECIMALS = 2


class Step(NamedTuple):
    """A point on the scale."""

    bot: int | None
    """The index of the reference bot, or None for the worst possible figure."""
    points: float
    mark: float


class Scale:
    """The marks for each number of points a deal, in one run."""

    def __init__(self, strength: Strength, marks: Mapping[int, float]) -> None:
        """Build the scale from the estimates of `points`, and each reference bot's mark."""
        self._strength = strength
        steps = [Step(bot, self.points(bot), mark) for bot, mark in marks.items()]
        worst = [Step(None, strength.ends[0], 0)] * (min(marks.values()) > 0)
        self.steps = sorted([*worst, *steps], key=lambda step: step.mark)
        """The steps from the lowest mark to the highest."""
        self.top = self.steps[-1].mark
        self.decimals = 1 if self.top >= 50 else 2

    def points(self, bot: int) -> float:
        """Return a bot's points a deal as they are printed, so that anybody can redo the sum."""
        return round(float(self._strength.mean[bot]), _POINTS_DECIMALS)

    def find_disorder(self) -> tuple[Step, Step] | None:
        """Return two neighbouring steps of which the one with the higher mark is not the better."""
        pairs = itertools.pairwise(self.steps)
        return next(((low, high) for low, high in pairs if high.points >= low.points), None)

    def mark(self, bot: int) -> float:
        _, points, marks = zip(*reversed(self.steps), strict=True)
        return round(float(np.interp(self.points(bot), points, marks)), self.decimals)

    def bounds(self, bot: int) -> tuple[float, float]:
        """Return the 95% interval of a bot's mark: all the marks that a t test can't rule out.

        Each mark stands for a weighted mean of two steps' points. Testing the bot against that
        mean allows for the luck of the reference bots too, and for shuffles that they shared.
        """
        grid, marks = np.linspace(0, self.top, _GRID_STEPS + 1), [each.mark for each in self.steps]
        # The worst figure has a share of 0 and no error, so it needs no weight.
        references = {n: step.bot for n, step in enumerate(self.steps) if step.bot is not None}
        weights = [np.interp(grid, marks, np.eye(len(marks))[n]) for n in references]
        contrast = np.vstack([np.ones(len(grid)), -np.array(weights)])
        own = self._strength.among([bot, *references.values()])
        lead = own.share @ contrast
        errors = np.sqrt(np.einsum("bg,bo,og->g", contrast, own.covariance_with_prior(), contrast))
        reach = stdtrit(own.degrees_of_freedom.min(), 1 - ALPHA / 2) * errors
        possible = [self.mark(bot), *grid[abs(lead) <= reach]]
        return round(float(min(possible)), self.decimals), round(
            float(max(possible)), self.decimals
        )
