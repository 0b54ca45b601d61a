"""The geometry of the page's line plots and heat maps."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from arena.report import formatting
from arena.report.html.axis import Axis
from arena.stats.analysis import Analysis
from arena.stats.comparison import Pairing
from arena.stats.outcomes import METRICS, Floats
from arena.stats.race_progress import Racing
from arena.stats.sequential import BLOCKS_PER_LOOK, Estimate
from arena.stats.strength import estimate
from arena.store.plan import GAMES_PER_TABLE, Plan

_CHECKPOINTS = 30
_NAMED_LINES = 5
# The edges between a heat map's seven shades.
_RATE_EDGES = (0.3, 0.4, 0.47, 0.53, 0.6, 0.7)
_GAP_EDGES = (-0.2, -0.1, -0.03, 0.03, 0.1, 0.2)


@dataclass(frozen=True)
class Line:
    name: str
    colour: int
    """From 1. The many lines that the legend leaves out have 0."""
    points: str
    band: str
    cut_short: bool = False


@dataclass(frozen=True)
class Lines:
    across: Axis
    up: Axis
    lines: list[Line]


@dataclass(frozen=True)
class Cell:
    shade: int
    label: str
    detail: str
    significant: bool


@dataclass(frozen=True)
class HeatMap:
    rows: list[int]
    columns: list[int]
    cells: dict[tuple[int, int], Cell]


def settling(analysis: Analysis) -> Lines | None:
    """Every entrant's estimate on the first so many blocks, if all have been there throughout."""
    plan, games = analysis.plan, analysis.counted
    if plan.is_updated:
        return None
    ends = plan.games_per_block * _checkpoints(len(games.id) // plan.games_per_block, 3)
    if len(ends) < 2:
        return None
    steps = [estimate(plan, games.rows(slice(end)), plan.rank_by) for end in ends]
    means = np.array([np.where(step.blocks > 0, step.mean, np.nan) for step in steps])
    lows, highs = np.array([step.bounds() for step in steps]).transpose(1, 0, 2)
    late = len(ends) // 4
    across = Axis.of_games(len(games.id))
    # The whole range, which stands for no interval and for a gauntlet's field, would flatten all.
    known = np.array([step.freedom >= 1 for step in steps])
    shown = np.array([means, *np.where(known, [lows, highs], np.nan)])[:, late:]
    up = Axis.around(shown.ravel(), axis_style(plan.rank_by))
    lines = []
    for place, bot in enumerate(analysis.standings.index):
        banded = place == 0 or plan.entrants <= _NAMED_LINES
        lines.append(
            Line(
                plan.bots[bot].name,
                place + 1 if place < _NAMED_LINES else 0,
                _points(across, up, ends, means[:, bot]),
                _band(across, up, ends, lows[:, bot], highs[:, bot]) if banded else "",
            )
        )
    return Lines(across, up, lines)


def narrowing(pairing: Pairing, games_per_block: int) -> Lines | None:
    """A comparison's interval, as it stood at some of its looks."""
    blocks = _checkpoints(pairing.decision()[1], BLOCKS_PER_LOOK)
    if len(blocks) < 2:
        return None
    metric, margin = pairing.question.metric, pairing.question.margin
    steps = [pairing.estimate(metric, int(end)) for end in blocks]
    means, lows, highs = np.array([[e.difference, e.low, e.high] for e in steps]).T
    ends, late = blocks * games_per_block, len(blocks) // 5
    across = Axis.of_games(int(ends[-1]))
    up = Axis.around([*lows[late:], *highs[late:], -margin, margin], axis_style(metric, True))
    line = _points(across, up, ends, means), _band(across, up, ends, lows, highs)
    return Lines(across, up, [Line("the difference", 1, *line)])


def estimates_with_axes(
    estimate: Callable[[str], Estimate | None],
) -> list[tuple[str, Estimate, Axis]]:
    """Return each metric that has an estimate, with an axis that has zero in the middle."""
    found = [(metric, each) for metric in METRICS if (each := estimate(metric))]
    reaches = [1.1 * max(-each.low, each.high) for _, each in found]
    return [(*each, Axis(-reach, reach, ())) for each, reach in zip(found, reaches, strict=True)]


def gap_axis(racing: Racing) -> Axis:
    """Return an axis that shows the margin and every candidate's gap with its standard error."""
    ends = [each.gap + side * each.standard_error for each in racing.runners() for side in (-1, 1)]
    return Axis.around([*ends, -racing.question.margin], axis_style(racing.question.metric, True))


def dropouts(plan: Plan, racing: Racing, up: Axis) -> Lines | None:
    """Each candidate's gap to the leader, at some of the looks that it was there for."""
    runners = racing.runners()
    blocks = runners[0].games // GAMES_PER_TABLE
    if blocks < 2 * BLOCKS_PER_LOOK:
        return None
    across = Axis.of_games(runners[0].games)
    lines = []
    for place, runner in enumerate(runners):
        trail = racing.trail(runner.bot)
        ends = _checkpoints(len(trail), BLOCKS_PER_LOOK)
        points = _points(across, up, GAMES_PER_TABLE * ends, trail[ends - 1])
        colour = place + 1 if place < _NAMED_LINES else 0
        lines.append(
            Line(plan.bots[runner.bot].name, colour, points, "", runner.status == "dropped")
        )
    return Lines(across, up, lines)


def head_to_head(analysis: Analysis) -> HeatMap:
    """In a gauntlet, the columns are the field."""
    plan, ranked = analysis.plan, list(analysis.standings.index)
    number = {plan.bots[place].name: place for place in plan.playing}
    cells = {
        (number[row["bot"]], number[row["opponent"]]): Cell(
            bisect.bisect(_RATE_EDGES, row["ahead_rate"]),
            f"{row['ahead_rate']:.0%}",
            f"ahead in {row['ahead_rate']:.1%} of {row['games']:,} games "
            f"({row['low']:.1%} to {row['high']:.1%})",
            not row["low"] <= 0.5 <= row["high"],
        )
        for row in analysis.head_to_head.to_dict("records")
    }
    field = list(plan.field)
    return HeatMap(ranked, field or ranked, cells)


def paired_gaps(analysis: Analysis) -> HeatMap:
    """A gauntlet's entrants against each other, on the same shuffles."""
    plan, ranked = analysis.plan, list(analysis.standings.index)
    strength, cells = analysis.strength, {}
    leads, least, most = strength.tested_gaps()
    significant = (least > 0) | (most < 0)
    # Points keep to a small part of their range. Their gaps are about as large as those of scores.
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


def _points(across: Axis, up: Axis, xs: Iterable[float], ys: Iterable[float]) -> str:
    pairs = zip(xs, ys, strict=True)
    return " ".join(f"{across.at(x):.1f},{100 - up.at(y):.1f}" for x, y in pairs if not np.isnan(y))


def _band(across: Axis, up: Axis, xs: Sequence[int] | np.ndarray, low: Floats, high: Floats) -> str:
    return _points(across, up, [*xs, *xs[::-1]], [*low, *high[::-1]])
