"""Compute the geometry of the page's line plots and heat maps."""

import bisect
import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from arena.report import formatting
from arena.report.html.axis import Axis
from arena.stats.analysis import Analysis
from arena.stats.comparison import PairedComparison
from arena.stats.outcomes import METRICS, Floats, Integers
from arena.stats.race_tracker import RaceTracker
from arena.stats.sequential import Estimate
from arena.stats.strength import estimate
from arena.store.plan import GAMES_PER_TABLE, Plan

_CHECKPOINTS = 30
_NAMED_LINES = 5
# The edges between a heat map's seven shades.
_RATE_EDGES = (0.3, 0.4, 0.47, 0.53, 0.6, 0.7)
_GAP_EDGES = (-0.2, -0.1, -0.03, 0.03, 0.1, 0.2)
_Bounds = tuple[Floats, Floats] | None


class Line(NamedTuple):
    name: str
    colour: int
    """The colour's number, from 1. Lines that the legend leaves out have 0."""
    points: str
    band: str
    dropped: bool


class LinePlot:
    def __init__(self, x_axis: Axis, y_axis: Axis) -> None:
        self.x_axis, self.y_axis = x_axis, y_axis
        self.lines: list[Line] = []

    def add(
        self, name: str, xs: Integers, ys: Floats, bounds: _Bounds = None, dropped: bool = False
    ) -> None:
        """Add a line in the next colour, with a shaded band between its `bounds`, if any."""
        colour = len(self.lines) + 1 if len(self.lines) < _NAMED_LINES else 0
        band = self._points([*xs, *xs[::-1]], [*bounds[0], *bounds[1][::-1]]) if bounds else ""
        self.lines.append(Line(name, colour, self._points(xs, ys), band, dropped))

    def _points(self, xs: Iterable[float], ys: Iterable[float]) -> str:
        pairs = ((x, y) for x, y in zip(xs, ys, strict=True) if not np.isnan(y))
        return " ".join(f"{self.x_axis.at(x):.1f},{100 - self.y_axis.at(y):.1f}" for x, y in pairs)


class Cell(NamedTuple):
    shade: int
    label: str
    detail: str
    significant: bool


class HeatMap(NamedTuple):
    rows: list[int]
    columns: list[int]
    cells: dict[tuple[int, int], Cell]


def estimate_history(analysis: Analysis) -> LinePlot | None:
    """Plot each entrant's estimate as the games came in. An updated run has no such plot."""
    plan, games = analysis.plan, analysis.counted
    if plan.is_updated:
        return None
    ends = plan.games_per_block * _checkpoints(len(games.id) // plan.games_per_block, 3)
    if len(ends) < 2:
        return None
    steps = [estimate(plan, games.rows(slice(end)), plan.rank_by) for end in ends]
    means = np.array([np.where(step.blocks > 0, step.mean, np.nan) for step in steps])
    lows, highs = np.array([step.bounds() for step in steps]).transpose(1, 0, 2)
    first_shown = len(ends) // 4
    # Ignore the full-range bounds of field bots and bots with no interval: they flatten the plot.
    has_interval = np.array([step.degrees_of_freedom >= 1 for step in steps])
    shown = np.array([means, *np.where(has_interval, [lows, highs], np.nan)])[:, first_shown:]
    y_axis = Axis.around(shown.ravel(), axis_style(plan.rank_by))
    plot = LinePlot(Axis.for_games(len(games.id)), y_axis)
    for position, bot in enumerate(analysis.standings.index):
        banded = position == 0 or plan.entrants <= _NAMED_LINES
        bounds = (lows[:, bot], highs[:, bot]) if banded else None
        plot.add(plan.bots[bot].name, ends, means[:, bot], bounds)
    return plot


def interval_history(paired: PairedComparison, games_per_block: int) -> LinePlot | None:
    """Plot a comparison's interval as the games came in."""
    blocks = _checkpoints(paired.decision()[1], paired.blocks_per_look)
    if len(blocks) < 2:
        return None
    metric, margin = paired.criterion.metric, paired.criterion.margin
    steps = [paired.estimate(metric, int(end)) for end in blocks]
    means, lows, highs = np.array([[e.difference, e.low, e.high] for e in steps]).T
    ends, first_shown = blocks * games_per_block, len(blocks) // 5
    shown = [*lows[first_shown:], *highs[first_shown:], -margin, margin]
    plot = LinePlot(Axis.for_games(int(ends[-1])), Axis.around(shown, axis_style(metric, True)))
    plot.add("the difference", ends, means, (lows, highs))
    return plot


def estimates_with_axes(
    estimate: Callable[[str], Estimate | None],
) -> list[tuple[str, Estimate, Axis]]:
    """Return each metric that has an estimate, with an axis that has zero in the middle."""
    known = [(metric, each) for metric in METRICS if (each := estimate(metric))]
    radii = [1.1 * max(-each.low, each.high) for _, each in known]
    return [(*each, Axis(-radius, radius, ())) for each, radius in zip(known, radii, strict=True)]


def gap_axis(tracker: RaceTracker) -> Axis:
    """Return an axis that shows the margin and every candidate's gap with its standard error."""
    ends = [-tracker.criterion.margin]
    for each in tracker.standings():
        ends += [each.gap, each.gap - each.standard_error, each.gap + each.standard_error]
    return Axis.around(ends, axis_style(tracker.criterion.metric, signed=True))


def dropouts(plan: Plan, tracker: RaceTracker, y_axis: Axis) -> LinePlot | None:
    """Plot each candidate's gap to the leader, for as long as it was in the race."""
    standings = tracker.standings()
    blocks = standings[0].games // GAMES_PER_TABLE
    if blocks < 2 * tracker.blocks_per_look:
        return None
    plot = LinePlot(Axis.for_games(standings[0].games), y_axis)
    for standing in standings:
        gaps = tracker.gap_history(standing.bot)
        ends = _checkpoints(len(gaps), tracker.blocks_per_look)
        name, dropped = plan.bots[standing.bot].name, standing.status == "dropped"
        plot.add(name, GAMES_PER_TABLE * ends, gaps[ends - 1], dropped=dropped)
    return plot


def head_to_head(analysis: Analysis) -> HeatMap:
    """Return a heat map of how often each bot beat each other. Columns are the field, if any."""
    plan, ranked = analysis.plan, list(analysis.standings.index)
    index_of = {plan.bots[index].name: index for index in plan.playing}
    cells = {
        (index_of[row["bot"]], index_of[row["opponent"]]): Cell(
            bisect.bisect(_RATE_EDGES, row["ahead_rate"]),
            f"{row['ahead_rate']:.0%}",
            f"ahead in {row['ahead_rate']:.1%} of {row['games']:,} games "
            f"({row['low']:.1%} to {row['high']:.1%})",
            not row["low"] <= 0.5 <= row["high"],
        )
        for row in analysis.head_to_head.to_dict("records")
    }
    return HeatMap(ranked, list(plan.field) or ranked, cells)


def paired_gaps(analysis: Analysis) -> HeatMap:
    """Return a heat map of the gaps between a gauntlet's entrants, on the same shuffles."""
    plan, ranked = analysis.plan, list(analysis.standings.index)
    strength, cells = analysis.strength, {}
    leads, lows, highs = strength.corrected_gaps()
    significant = (lows > 0) | (highs < 0)
    # Scale point gaps like score gaps, which are of similar size: points use little of their range.
    shades = leads / 6 if plan.rank_by == "points" else strength.share[:, None] - strength.share
    for row, column in itertools.permutations(ranked, 2):
        gap = formatting.figure(leads[row, column], plan.rank_by, signed=True)
        shade = bisect.bisect(_GAP_EDGES, np.nan_to_num(shades[row, column]))
        cells[row, column] = Cell(shade, gap, gap, bool(significant[row, column]))
    return HeatMap(ranked, ranked, cells)


def axis_style(metric: str, signed: bool = False) -> str:
    return "+" * (signed or metric == "score") + ("%" if metric == "win_rate" else "g")


def _checkpoints(blocks: int, stride: int) -> np.ndarray:
    even = np.ceil(np.linspace(0, blocks, _CHECKPOINTS + 1)[1:] / stride) * stride
    return np.unique(even.clip(max=blocks).astype(int))
