"""Puts all versions of an updated round robin on one scale. docs/statistics.md has the method.

Over a season the field may get far stronger, and a result can't grow beyond its end. A straight
line through results would then be wrong, so this fits chances, by the logistic curve.
Points are far from a straight line in any field, so a round robin with no updates fits them here.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from arena.stats.outcomes import Flags, Floats, Integers
from arena.store.plan import Plan

# Only keeps the level of a bot that always wins finite. More would flatten a season's progress.
_PENALTY = 0.001
_MOST_STEPS = 100
_REFINING_STEPS = 3
# A value of `Plan.estimator`.
_FIRST_TO_REFINE = 4
_TINY = 1e-9
_OTHERS = 1 - np.eye(4)
# The density of a bot's form on the day is nil beyond these distances from its level.
_BELOW, _ABOVE, _GRID_STEP = 5, 25, 0.25


class _Model(NamedTuple):
    at_tables: Callable[[Floats], tuple[Floats, Floats]]
    """From four levels a table: each seat's expected share, and how fast each other lowers it."""
    against: Callable[[Floats, Floats, Flags], tuple[Floats, Floats]]
    """The same for some levels against three drawn from others, of which a mask says who may be."""


def _score_at(levels: Floats) -> tuple[Floats, Floats]:
    """A score is the count of opponents that finish behind, scaled."""
    ahead = expit(levels[:, :, None] - levels[:, None, :]) * _OTHERS
    return ahead.sum(axis=2) / 3, ahead * (1 - ahead) / 3


def _score_against(own: Floats, others: Floats, rivals: Flags) -> tuple[Floats, Floats]:
    ahead = expit(own[:, None] - others)
    weights = rivals / rivals.sum(axis=1, keepdims=True)
    return (ahead * weights).sum(axis=1), ahead * (1 - ahead) * weights


def luce_shares(levels: Floats) -> Floats:
    """Divide one unit among the seats of each table, in proportion to exp(level)."""
    shares: Floats = np.exp(levels - levels.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _wins_at(levels: Floats) -> tuple[Floats, Floats]:
    wins = luce_shares(levels)
    return wins, wins[:, :, None] * wins[:, None, :] * _OTHERS


def _wins_against(own: Floats, others: Floats, rivals: Flags) -> tuple[Floats, Floats]:
    """`_wins_at`, averaged over every set of three rivals without listing them.

    Those are the chances of having the best form on the day, if form is level plus Gumbel noise.
    At each form, the sum over sets of three who all stay below it follows from power sums.
    """
    forms = np.arange(own.min() - _BELOW, own.max() + _ABOVE, _GRID_STEP)
    own_rate, rate = (np.exp(each[:, None] - forms) for each in (own, others))
    below = np.exp(-rate)
    one, squares, cubes = (rivals @ below**power for power in (1, 2, 3))
    two, three = (one**2 - squares) / 2, (one**3 - 3 * one * squares + 2 * cubes) / 6
    sets = np.array([math.comb(count, 3) for count in rivals.sum(axis=1)])
    weight = own_rate * np.exp(-own_rate) * _GRID_STEP / sets[:, None]
    density = (rate * below).T
    slopes = (weight * two) @ density - (weight * one) @ (density * below.T)
    slopes += weight @ (density * below.T**2)
    return (weight * three).sum(axis=1), slopes * rivals


LUCE = _Model(_wins_at, _wins_against)
_MODELS = {"score": _Model(_score_at, _score_against), "win_rate": LUCE}


Figures = tuple[Floats, Floats, Floats, Floats]
"""By version: its share against the active bots, their covariance, its blocks and freedom."""


class Fit(NamedTuple):
    expected: Floats
    """By table and seat."""
    met: Floats
    """By version, the model's share against the opponents that it met."""
    target: Floats
    """And against the active bots."""
    gradient: Floats
    """How each `target` moves with each level."""
    curvature: Floats
    played: Floats
    unfitted: float
    """The part of the data that is left to tell the noise by."""
    blocks: Floats
    """As `played`, but none for a version that nothing links to the active bots."""
    freedom: Floats
    levels: Floats
    opponents: Integers
    """The versions that the figures are against."""
    rivals: Flags
    """By version and opponent, whether the two can meet."""


def figures(plan: Plan, metric: str, tables: Integers, results: Floats, shared: Floats) -> Figures:
    """`results` go by table and seat. In `shared`, those who forfeit together share places."""
    count = len(plan.bots)
    if not len(tables):
        return nothing(count)
    fit = fitted(plan, _MODELS[metric], tables, shared)

    # The plain mean moves on its odds as the model's does, so that 0 and 1 stay what they are.
    plain = summed(tables, results, count) / fit.played.clip(1)
    up, down = plain * fit.target * (1 - fit.met), (1 - plain) * (1 - fit.target) * fit.met
    share = (up / np.maximum(up + down, np.finfo(float).tiny)).round(12)

    weights = np.asarray(np.linalg.solve(fit.curvature, fit.gradient.T).T, np.float64)
    covariance = _sandwich(weights, tables, shared - fit.expected) / (fit.unfitted or 1)
    return share, covariance, fit.blocks, fit.freedom


def points(plan: Plan, tables: Integers, charged: Floats, taken: Floats, shared: Floats) -> Figures:
    """By table and seat: shares with and without forfeits charged, and of the table's points.

    A table's points are divided as its wins are, so a level here is a leaning to take them. The
    fit leaves charges out, since a forfeit costs its bot far more than it saves the others.
    """
    count = len(plan.bots)
    if not len(tables):
        return nothing(count)
    fit = fitted(plan, LUCE, tables, shared)
    played, met = fit.played.clip(1), fit.met.clip(_TINY)
    plain, free = (summed(tables, each, count) / played for each in (charged, taken))

    # Points taken change in proportion to the model's. Forfeits then cost the same part of what
    # is left as they really did, so a bot that forfeits every deal stays at the worst.
    factor, kept = fit.target / met, plain / free.clip(_TINY)
    left = (1 - (1 - free) * factor).clip(0, 1)
    share = (left * kept).clip(0, 1).round(12)

    # Moons and forfeits are noise that the levels don't see, so a table counts twice: for what it
    # adds to its bots' plain means, and for how it moves the levels.
    usual = 1 - ((1 - free) / met)[tables] * fit.expected
    own = (kept * factor)[tables] * (taken - usual)
    own += (left / free.clip(_TINY))[tables] * (charged - kept[tables] * taken)
    met_gradient = (fit.curvature - _PENALTY * np.eye(count)) / played[:, None]
    gradient = (kept * (1 - free) / met)[:, None] * (factor[:, None] * met_gradient - fit.gradient)
    weights = np.hstack([np.diag(1 / played), np.linalg.solve(fit.curvature, gradient.T).T])
    residuals = np.hstack([own, shared - fit.expected])
    covariance = _sandwich(weights, np.hstack([tables, tables + count]), residuals)
    return share, covariance / (fit.unfitted or 1), fit.blocks, fit.freedom


def nothing(count: int) -> Figures:
    return np.zeros(count), np.zeros((count, count)), np.zeros(count), np.zeros(count)


def fitted(plan: Plan, model: _Model, tables: Integers, shared: Floats) -> Fit:
    count = len(plan.bots)
    played = np.bincount(tables.ravel(), minlength=count).astype(float)
    levels = _fit(model, tables, shared, count, plan.estimator >= _FIRST_TO_REFINE)
    expected, pulls = model.at_tables(levels[tables])
    yardstick, linked = _yardstick(plan, tables, played)
    # A version is never its own successor's opponent.
    names = np.unique([bot.name for bot in plan.bots], return_inverse=True)[1]
    rivals = names[:, None] != names[yardstick]
    target, slopes = model.against(levels, levels[yardstick], rivals)
    gradient = np.diag(slopes.sum(axis=1))
    gradient[:, yardstick] -= slopes
    met, curvature = (
        summed(tables, expected, count) / played.clip(1),
        _curvature(tables, pulls, count),
    )
    unfitted = max(1 - (np.count_nonzero(played) - 1) / (3 * len(tables)), 0)

    # Until a chain of tables links all active bots that have played, nothing compares the groups.
    comparable = bool(linked[plan.active][played[plan.active] > 0].all())
    blocks = played * (linked | np.isin(np.arange(count), plan.active))
    enough = comparable and np.isin(yardstick, plan.active).all()
    freedom = np.round(blocks * unfitted * enough, 9)
    found = expected, met, target, gradient, curvature, played, unfitted, blocks, freedom
    return Fit(*found, levels, yardstick, rivals)


def _sandwich(weights: Floats, columns: Integers, residuals: Floats) -> Floats:
    """The covariance of weighted sums of residuals, of which only a table's own go together."""
    products = residuals[:, :, None] * residuals[:, None, :]
    return weights @ _by_pair(columns, products, weights.shape[1]) @ weights.T


def _fit(model: _Model, tables: Integers, results: Floats, count: int, refine: bool) -> Floats:
    """Return the levels at which each version's expected results add up to its real ones.

    The penalty alone would part two equal bots that have met different opponents. To `refine` is
    to end with a few steps that leave it out, so that such bots tie.
    """
    levels = np.zeros(count)

    def step(penalty: float) -> Floats:
        expected, pulls = model.at_tables(levels[tables])
        slope = summed(tables, results - expected, count) - penalty * levels
        newton = np.asarray(np.linalg.solve(_curvature(tables, pulls, count), slope), np.float64)
        return newton / max(1.0, float(abs(newton).max()))

    for _ in range(_MOST_STEPS):
        levels += (taken := step(_PENALTY))
        if abs(taken).max() < 1e-7:
            break
    for _ in range(_REFINING_STEPS * refine):
        levels += step(0)
    return levels


def _yardstick(plan: Plan, tables: Integers, blocks: Floats) -> tuple[Integers, Flags]:
    """The opponents that figures are against, and the versions that tables link to the latest.

    They are the active bots that have played. Until four have, the latest table stands in.
    """
    yardstick = np.array([bot for bot in plan.active if blocks[bot]], dtype=np.int64)
    with_active = np.flatnonzero(np.isin(tables, yardstick).any(axis=1))
    latest = tables[with_active[-1] if len(with_active) else -1]
    linked = np.isin(np.arange(len(blocks)), latest)
    while not linked[reached := tables[linked[tables].any(axis=1)]].all():
        linked[reached] = True
    return (yardstick if len(yardstick) >= 4 else latest), linked


def summed(tables: Integers, values: Floats, count: int) -> Floats:
    return np.bincount(tables.ravel(), values.ravel(), count).astype(float)


def _by_pair(tables: Integers, values: Floats, count: int) -> Floats:
    pairs = tables[:, :, None] * count + tables[:, None, :]
    return summed(pairs, values, count**2).reshape(count, count)


def _curvature(tables: Integers, pulls: Floats, count: int) -> Floats:
    between = _by_pair(tables, pulls, count)
    curvature: Floats = np.diag(between.sum(axis=1) + _PENALTY) - between
    return curvature
