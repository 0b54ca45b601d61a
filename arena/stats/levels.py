"""Puts all versions of an updated round robin on one scale. docs/statistics.md has the method.

Over a season the field may get far stronger, and a result can't grow beyond its end. A straight
line through results would then be wrong, so this fits chances, by the logistic curve.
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


def _wins_at(levels: Floats) -> tuple[Floats, Floats]:
    wins = np.exp(levels - levels.max(axis=1, keepdims=True))
    wins /= wins.sum(axis=1, keepdims=True)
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


_MODELS = {"score": _Model(_score_at, _score_against), "win_rate": _Model(_wins_at, _wins_against)}


def figures(
    plan: Plan, metric: str, tables: Integers, results: Floats, shared: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """By version: its share against the active bots, their covariance, its blocks and freedom.

    `results` go by table and seat. In `shared`, those who forfeit together share their places.
    """
    model, count = _MODELS[metric], len(plan.bots)
    blocks = np.bincount(tables.ravel(), minlength=count).astype(float)
    if not len(tables):
        return np.zeros(count), np.zeros((count, count)), blocks, np.zeros(count)
    levels = _fit(model, tables, shared, count)
    expected, pulls = model.at_tables(levels[tables])
    yardstick, linked = _yardstick(plan, tables, blocks)
    # A version is never its own successor's opponent.
    names = np.unique([bot.name for bot in plan.bots], return_inverse=True)[1]
    rivals = names[:, None] != names[yardstick]
    target, slopes = model.against(levels, levels[yardstick], rivals)

    # The plain mean moves on its odds as the model's does, so that 0 and 1 stay what they are.
    plain, met = (_summed(tables, each, count) / blocks.clip(1) for each in (results, expected))
    up, down = plain * target * (1 - met), (1 - plain) * (1 - target) * met
    share = (up / np.maximum(up + down, np.finfo(float).tiny)).round(12)

    gradient = np.diag(slopes.sum(axis=1))
    gradient[:, yardstick] -= slopes
    weights = np.linalg.solve(_curvature(tables, pulls, count), gradient.T).T
    residuals = shared - expected
    products = _by_pair(tables, residuals[:, :, None] * residuals[:, None, :], count)
    unfitted = max(1 - (np.count_nonzero(blocks) - 1) / (3 * len(tables)), 0)
    covariance = weights @ products @ weights.T / (unfitted or 1)

    # Until a chain of tables links all active bots that have played, nothing compares the groups.
    comparable = bool(linked[plan.active][blocks[plan.active] > 0].all())
    blocks *= linked | np.isin(np.arange(count), plan.active)
    enough = comparable and np.isin(yardstick, plan.active).all()
    return share, covariance, blocks, np.round(blocks * unfitted * enough, 9)


def _fit(model: _Model, tables: Integers, results: Floats, count: int) -> Floats:
    """The levels at which each version's expected results add up to its real ones."""
    levels = np.zeros(count)
    for _ in range(_MOST_STEPS):
        expected, pulls = model.at_tables(levels[tables])
        slope = _summed(tables, results - expected, count) - _PENALTY * levels
        step = np.linalg.solve(_curvature(tables, pulls, count), slope)
        longest = float(abs(step).max())
        levels += step / max(1.0, longest)
        if longest < 1e-7:
            break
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


def _summed(tables: Integers, values: Floats, count: int) -> Floats:
    return np.bincount(tables.ravel(), values.ravel(), count).astype(float)


def _by_pair(tables: Integers, values: Floats, count: int) -> Floats:
    pairs = tables[:, :, None] * count + tables[:, None, :]
    return _summed(pairs, values, count**2).reshape(count, count)


def _curvature(tables: Integers, pulls: Floats, count: int) -> Floats:
    between = _by_pair(tables, pulls, count)
    curvature: Floats = np.diag(between.sum(axis=1) + _PENALTY) - between
    return curvature
