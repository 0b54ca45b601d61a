"""Fit a rating (level) for every bot version in a round robin. docs/statistics.md has the method.

Bots may be far apart, and over a season the field may get far stronger, while a result is bounded.
A linear model would then be wrong, so this fits probabilities on the logistic curve.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from arena.stats.outcomes import Flags, Floats, Integers
from arena.store.plan import Plan

# L2 penalty: keeps an unbeaten bot's level finite. More would understate gains over time.
PENALTY = 0.001
_MAX_STEPS = 100
_REFINING_STEPS = 3
_OTHER_SEATS = 1 - np.eye(4)
# The density of a bot's performance in a game is zero beyond these distances from its level.
_BELOW, _ABOVE, _GRID_STEP = 5, 25, 0.25


class _Model(NamedTuple):
    at_tables: Callable[[Floats], tuple[Floats, Floats]]
    """A function from each table's levels to each seat's expected share, with its slopes."""
    against: Callable[[Floats, Floats, Flags], tuple[Floats, Floats]]
    """A function for the expected share and slopes, averaged over opponent triples in a mask."""


def _score_at(levels: Floats) -> tuple[Floats, Floats]:
    """Model a score as the count of opponents that finish behind, scaled."""
    ahead = expit(levels[:, :, None] - levels[:, None, :]) * _OTHER_SEATS
    return np.einsum("tso->ts", ahead) / 3, ahead * (1 - ahead) / 3


def _score_against(own: Floats, others: Floats, rivals: Flags) -> tuple[Floats, Floats]:
    ahead = expit(own[:, None] - others)
    weights = rivals / rivals.sum(axis=1, keepdims=True)
    return (ahead * weights).sum(axis=1), ahead * (1 - ahead) * weights


def _wins_at(levels: Floats) -> tuple[Floats, Floats]:
    """Model wins by Luce's rule: each seat's share is in proportion to exp(level)."""
    wins = np.exp(levels - levels[:, :1])
    wins /= wins @ np.ones((4, 1))
    return wins, wins[:, :, None] * wins[:, None, :] * _OTHER_SEATS


def _wins_against(own: Floats, others: Floats, rivals: Flags) -> tuple[Floats, Floats]:
    """Average `_wins_at` over every set of three rivals, without listing the sets.

    Luce's shares are the chances of the best performance, if that is level plus Gumbel noise. At
    each performance, the sum over sets of three who all stay below it follows from power sums.
    """
    grid = np.arange(own.min() - _BELOW, own.max() + _ABOVE, _GRID_STEP)
    own_rate, rate = (np.exp(each[:, None] - grid) for each in (own, others))
    below = np.exp(-rate)
    one, squares, cubes = (rivals @ below**power for power in (1, 2, 3))
    two, three = (one**2 - squares) / 2, (one**3 - 3 * one * squares + 2 * cubes) / 6
    sets = np.array([math.comb(count, 3) for count in rivals.sum(axis=1)])
    weight = own_rate * np.exp(-own_rate) * _GRID_STEP / sets[:, None]
    density = (rate * below).T
    slopes = (weight * two) @ density - (weight * one) @ (density * below.T)
    slopes += weight @ (density * below.T**2)
    return (weight * three).sum(axis=1), slopes * rivals


SCORE = _Model(_score_at, _score_against)
LUCE = _Model(_wins_at, _wins_against)
_MODELS = {"score": SCORE, "win_rate": LUCE}

Figures = tuple[Floats, Floats, Floats, Floats]
"""The versions' shares against the active bots, covariance, blocks and degrees of freedom."""


class Fit(NamedTuple):
    """A fitted model. Arrays are indexed by bot version, unless they say otherwise."""

    matches: Integers
    """The bots of each run of blocks that seat the same four, by match and seat."""
    match_of: Integers
    """Each table's match."""
    levels: Floats
    expected: Floats
    """The model's share, by table and seat."""
    against_met: Floats
    """The model's share against the opponents that the version met."""
    against_reference: Floats
    gradient: Floats
    """The derivative of each `against_reference` by each level."""
    hessian: Floats
    played: Floats
    residual_share: float
    """The residual degrees of freedom as a fraction of the data, or 1 if there are none."""
    blocks: Floats
    """The same as `played`, but 0 for a version that no tables link to the active bots."""
    degrees_of_freedom: Floats
    reference: Integers
    """The reference opponents, which all figures are against."""
    rivals: Flags
    """Whether a version can meet a reference opponent."""

    def influence(self, gradient: Floats) -> Floats:
        """Return each version's residuals' effect on figures, given their gradient by level."""
        return np.asarray(np.linalg.solve(self.hessian, gradient.T).T, np.float64)


def estimate(
    plan: Plan, metric: str, tables: Integers, results: Floats, shared: Floats, refine: bool = True
) -> Figures:
    """Estimate from results by table and seat. In `shared`, bots that both forfeit share places."""
    model = fit(plan, _MODELS[metric], tables, shared, refine)
    met, target = model.against_met, model.against_reference
    # Scale the raw mean's odds by the model's odds ratio, which preserves 0 and 1.
    plain = sum_by_bot(tables, results, len(plan.bots)) / model.played.clip(1)
    up, down = plain * target * (1 - met), (1 - plain) * (1 - target) * met
    # Round, so that CPU-dependent floating-point error can't decide a tie or a printed digit.
    share = (up / np.maximum(up + down, np.finfo(float).tiny)).round(12)
    covariance = sandwich(model.influence(model.gradient), tables, shared - model.expected)
    return share, covariance / model.residual_share, model.blocks, model.degrees_of_freedom


def fit(plan: Plan, model: _Model, tables: Integers, shares: Floats, refine: bool = True) -> Fit:
    """Find the levels at which each version's expected shares add up to its observed shares.

    The penalty alone would separate two equal bots that have met different opponents. With
    `refine`, the last few steps leave it out, so that such bots tie.
    """
    count = len(plan.bots)
    played = np.bincount(tables.ravel(), minlength=count).astype(float)
    observed, levels = sum_by_bot(tables, shares, count), np.zeros(count)
    # The blocks of a match seat the same bots, so the model is evaluated once for each match.
    starts = np.flatnonzero(np.diff(tables @ count ** np.arange(4), prepend=-1))
    matches, lengths = tables[starts], np.diff(starts, append=len(tables))

    def evaluate() -> tuple[Floats, Floats, Floats]:
        expected, slopes = model.at_tables(levels[matches])
        between = sum_by_pair(matches, slopes * lengths[:, None, None], count)
        hessian = np.diag(between.sum(axis=1) + PENALTY) - between
        return expected, sum_by_bot(matches, expected * lengths[:, None], count), hessian

    for penalty, steps in ((PENALTY, _MAX_STEPS), (0, _REFINING_STEPS * refine)):
        for _ in range(steps):
            _, totals, hessian = evaluate()
            step = np.linalg.solve(hessian, observed - totals - penalty * levels)
            levels += step / max(1.0, longest := float(abs(step).max()))
            if longest < 1e-7:
                break
    expected, totals, hessian = evaluate()

    reference, linked = _find_reference_opponents(plan, matches, played)
    # Exclude opponents with the same bot name.
    names = np.unique([bot.name for bot in plan.bots], return_inverse=True)[1]
    rivals = names[:, None] != names[reference]
    target, slopes = model.against(levels, levels[reference], rivals)
    gradient = np.diag(slopes.sum(axis=1))
    gradient[:, reference] -= slopes
    residual_share = max(1 - (np.count_nonzero(played) - 1) / (3 * len(tables)), 0)

    # Until a chain of tables links all active bots that have played, they can't be compared.
    active = np.bincount(plan.active, minlength=count) > 0
    comparable = linked[active & (played > 0)].all() and active[reference].all()
    blocks = played * (linked | active)
    return Fit(
        matches=matches,
        match_of=np.arange(len(matches)).repeat(lengths),
        levels=levels,
        expected=expected.repeat(lengths, axis=0),
        against_met=totals / played.clip(1),
        against_reference=target,
        gradient=gradient,
        hessian=hessian,
        played=played,
        residual_share=residual_share or 1,
        blocks=blocks,
        degrees_of_freedom=np.round(blocks * residual_share * comparable, 9),
        reference=reference,
        rivals=rivals,
    )


def sandwich(weights: Floats, columns: Integers, residuals: Floats) -> Floats:
    """Return the covariance of weighted sums of residuals that correlate only within a table."""
    products = np.einsum("ts,to->tso", residuals, residuals)
    return weights @ sum_by_pair(columns, products, weights.shape[1]) @ weights.T


def _find_reference_opponents(
    plan: Plan, tables: Integers, blocks: Floats
) -> tuple[Integers, Flags]:
    """Return the reference opponents, and a mask of the versions linked to the latest table.

    The opponents are the active bots that have played. Until four have, they are the latest table.
    """
    reference = np.array([bot for bot in plan.active if blocks[bot]], dtype=np.int64)
    with_active = np.flatnonzero(np.isin(tables, reference).any(axis=1))
    latest = tables[with_active[-1] if len(with_active) else -1]
    linked = np.bincount(latest, minlength=len(blocks)) > 0
    while not linked[reached := tables[linked[tables].any(axis=1)]].all():
        linked[reached] = True
    return (reference if len(reference) >= 4 else latest), linked


def sum_by_bot(tables: Integers, values: Floats, count: int) -> Floats:
    return np.bincount(tables.ravel(), values.ravel(), count).astype(float)


def sum_by_pair(tables: Integers, values: Floats, count: int) -> Floats:
    pairs = tables[:, :, None] * count + tables[:, None, :]
    return sum_by_bot(pairs, values, count**2).reshape(count, count)
