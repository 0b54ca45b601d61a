"""Estimates each version's points a deal against today's bots, in an updated round robin.

An early version may never have met opponents like today's, so its points must be predicted:

1. Each version gets a level from the hearts and queens that it took. By its totals, a bot that
   takes nearly everything, and so shoots moons, would look like a strong one.
2. One regression on the levels at a table predicts a seat's points with no moon scored, and another
   predicts its moons. Each has a term for every version, for what its level does not explain.
3. The predictions are averaged over tables of today's bots, and scored by the rules.

docs/statistics.md has the measured coverage.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from arena.hearts.rules import ALL_POINTS, Rules
from arena.stats import logistic_model
from arena.stats.outcomes import Floats, Integers, Outcomes, ends_of
from arena.store.plan import GAMES_PER_TABLE, Plan

# What scoring a moon adds to the points of the cards: for the shooter, and for each of the others.
_MOON_POINTS = {"add": (-ALL_POINTS, ALL_POINTS), "subtract": (-2 * ALL_POINTS, 0), "off": (0, 0)}
_FEATURES = 8
# The slopes of points to assume without data: a seat takes its share.
_PRIOR_SLOPES = np.array([ALL_POINTS / 4, ALL_POINTS, 0, 0, 0, 0, 0, 0])
# Only settles slopes that the games say nothing about. More would bias them after fast progress.
_RIDGE = 0.001
_MOST_TRIPLES = 500
_STEP = 1e-6
_TINY = 1e-6


class _Seats(NamedTuple):
    """Sums over each table's games, by table and seat."""

    totals: Floats
    charges: Floats
    """Points that were added for forfeits."""
    card_points: Floats
    moons: Floats
    deals: Floats


class _Regression:
    """Fits a count a deal to a seat's features and a term for each version, weighted by deals."""

    def __init__(
        self,
        design: sparse.csr_matrix,
        counts: Floats,
        deals: Floats,
        prior_slopes: Floats,
    ) -> None:
        versions = design.shape[1] - _FEATURES
        ridge = np.append(np.full(versions, _TINY), np.full(_FEATURES, _RIDGE))
        self.weighted = design.T.multiply(deals.ravel()).tocsr()
        self.inverse = np.linalg.inv((self.weighted @ design).toarray() + np.diag(ridge))
        prior = ridge * np.append(np.zeros(versions), prior_slopes)
        self.coefficients = self.inverse @ (design.T @ counts.ravel() + prior)
        self.slopes = self.coefficients[versions:]
        residuals = counts - deals * (design @ self.coefficients).reshape(counts.shape)
        seats = np.arange(counts.size).reshape(counts.shape)
        self.scores = _sparse_rows(seats, residuals, counts.size) @ design
        """By table, what it adds to the equations of the coefficients."""


def figures(plan: Plan, outcomes: Outcomes) -> logistic_model.Figures:
    """Return every version's figure and their covariance. `outcomes` holds whole tables only."""
    count = len(plan.bots)
    if not len(outcomes.bots):
        return logistic_model.nothing(count)
    tables, seats = _by_table(outcomes)
    shares = seats.card_points / seats.card_points.sum(axis=1, keepdims=True)
    fit = logistic_model.fitted(plan, logistic_model.LUCE, tables, shares)
    taken, weights, scores, by_level = _predicted_points(plan.rules, fit, tables, seats)
    weights.append(np.asarray(np.linalg.solve(fit.curvature, by_level.T).T, np.float64))
    scores.append(_sparse_rows(tables, shares - fit.expected, count))

    # Forfeits cost the same part of the way to the worst figure as they really did.
    worst, best = ends_of("points", plan.rules)
    room = worst * seats.deals - seats.totals
    all_room = logistic_model.summed(tables, room, count).clip(_TINY)
    lost = logistic_model.summed(tables, seats.charges, count) / all_room
    left = ((worst - taken) / (worst - best)).clip(0, 1)
    weights = [(1 - lost)[:, None] / (worst - best) * each for each in weights]
    weights.append(np.diag(left / all_room))
    scores.append(_sparse_rows(tables, seats.charges - lost[tables] * room, count))

    weight, score = np.hstack(weights), sparse.hstack(scores, format="csr")
    covariance = weight @ ((score.T @ score) @ weight.T) / (fit.unfitted or 1)
    # The last bits depend on the processor, and must not decide a tie or a printed digit.
    return (left * (1 - lost)).clip(0, 1).round(8), covariance, fit.blocks, fit.freedom


def _by_table(games: Outcomes) -> tuple[Integers, _Seats]:
    """Return each table's versions in ascending order, and their sums."""
    order = games.bots.argsort(axis=1)
    deals = np.broadcast_to(games.deals[:, None], order.shape)
    charges = games.points - games.totals
    sums = (
        np.take_along_axis(each, order, axis=1).reshape(-1, GAMES_PER_TABLE, 4).sum(axis=1) * 1.0
        for each in (games.totals, charges, games.card_points, games.moons_shot, deals)
    )
    return np.sort(games.bots[::GAMES_PER_TABLE], axis=1), _Seats(*sums)


def _predicted_points(
    rules: Rules, fit: logistic_model.Fit, tables: Integers, seats: _Seats
) -> tuple[Floats, list[Floats], list[sparse.csr_matrix], Floats]:
    """Predict each version's points a deal against today's bots, with no forfeits charged.

    For their errors, also return each regression's weights and scores, whose product is how far a
    table moves the predictions, and how far each level moves them.
    """
    count, features = len(fit.levels), _features(fit.levels[tables])
    moon_points = _own_and_others(*_MOON_POINTS[rules.moon])
    # Points that one seat takes are spared the other three. Moons are a seat's own.
    terms = np.array([_own_and_others(1, -1 / 3), np.eye(4)])
    counts = seats.totals - seats.moons @ moon_points, seats.moons
    regressions = [
        _Regression(_design(tables, term, features, count), each, seats.deals, prior)
        for term, each, prior in zip(terms, counts, (_PRIOR_SLOPES, 0 * _PRIOR_SLOPES), strict=True)
    ]
    slopes = np.column_stack([each.slopes for each in regressions])
    # By regression, how much each seat's prediction adds to the points of the first seat.
    worth = np.array([np.eye(4)[0], moon_points[0]])

    targets, by_level = np.zeros((2, count, count + _FEATURES)), np.zeros((count, count))
    length = _length_model(features, seats.deals[:, 0])
    for bot in np.flatnonzero(fit.played):
        rivals = fit.opponents[fit.rivals[bot]]
        today = np.insert(rivals[_triples(len(rivals))], 0, bot, axis=1)
        expected = _features(fit.levels[today])
        weight = length(expected)
        weight /= weight.sum()
        for part in range(2):
            by_seat = np.outer(weight, worth[part] @ terms[part])
            targets[part, bot, :count] = logistic_model.summed(today, by_seat, count)
        targets[:, bot, count:] = worth @ np.tensordot(weight, expected, 1)
        moved = np.einsum("tspl,ps->tl", _gradient(fit.levels[today], slopes), worth)
        by_level[bot] = logistic_model.summed(today, weight[:, None] * moved, count)

    # An error in a level also moves the features of the games played, and so the coefficients.
    taken, weights, gradient = np.zeros(count), [], _gradient(fit.levels[tables], slopes)
    for part, regression in enumerate(regressions):
        taken += targets[part] @ regression.coefficients
        weights.append(targets[part] @ regression.inverse)
        played = _sparse_rows(tables.repeat(4, axis=0), gradient[:, :, part].reshape(-1, 4), count)
        by_level -= weights[-1] @ (regression.weighted @ played).toarray()
    return taken, weights, [each.scores for each in regressions], by_level


def _own_and_others(own: float, others: float) -> Floats:
    """Return a matrix by seat and seat, with `own` on its diagonal."""
    return np.where(np.eye(4, dtype=bool), float(own), others)


def _features(table_levels: Floats) -> Floats:
    """Return the regressions' features, by table, seat and feature.

    They are the powers 0 to 3 of the seat's expected share above a quarter, the sum of the other
    seats' squares, and its level above the table's mean. The last two are powers of its share with
    the levels reversed, which tells strong bots apart where they compete for a bonus.
    """
    excess = logistic_model.luce_shares(table_levels) - 1 / 4
    square = excess * excess
    others = square.sum(axis=1, keepdims=True) - square
    above = (table_levels - table_levels.mean(axis=1, keepdims=True)) / 4
    bonus = logistic_model.luce_shares(-table_levels) - 1 / 4
    powers = np.ones_like(excess), excess, square, excess * square
    return np.stack([*powers, others, above, bonus, bonus * bonus], axis=-1)


def _gradient(table_levels: Floats, slopes: Floats) -> Floats:
    """Return how predictions move with levels, by table, seat, regression and the level's seat."""
    here = _features(table_levels)
    steps = [(_features(table_levels + step) - here) @ slopes for step in _STEP * np.eye(4)]
    return np.stack(steps, axis=-1) / _STEP


def _design(tables: Integers, terms: Floats, features: Floats, count: int) -> sparse.csr_matrix:
    """Return a row for each seat of each table: the versions' terms, and then its features."""
    last = np.broadcast_to(count + np.arange(_FEATURES), (tables.size, _FEATURES))
    values = np.hstack([np.tile(terms, (len(tables), 1)), features.reshape(last.shape)])
    return _sparse_rows(np.hstack([tables.repeat(4, axis=0), last]), values, count + _FEATURES)


def _length_model(features: Floats, deals: Floats) -> Callable[[Floats], Floats]:
    """Return a function from tables' features to their deals. Uneven tables reach 100 sooner."""
    centre, mean = features.sum(axis=1).mean(axis=0), deals.mean()
    spread = features.sum(axis=1) - centre
    ridge = _RIDGE * np.eye(_FEATURES)
    slopes = np.linalg.solve(spread.T @ spread + ridge, spread.T @ (deals - mean))
    ends = deals.min(), deals.max()
    return lambda tables: np.clip(mean + (tables.sum(axis=1) - centre) @ slopes, *ends)


@functools.lru_cache(maxsize=2)
def _triples(size: int) -> Integers:
    """Return all sets of three from `range(size)`, or a sample with each member equally often."""
    if math.comb(size, 3) <= _MOST_TRIPLES:
        return np.array(list(itertools.combinations(range(size), 3)))
    offsets = np.array([(0, *pair) for pair in itertools.combinations(range(1, size), 2)])
    wanted = max(_MOST_TRIPLES // size, 1)
    chosen = offsets[(2 * np.arange(wanted) + 1) * len(offsets) // (2 * wanted)]
    return np.asarray((chosen + np.arange(size)[:, None, None]).reshape(-1, 3) % size)


def _sparse_rows(columns: Integers, values: Floats, width: int) -> sparse.csr_matrix:
    """Return a matrix that has each row of `values` in the columns that `columns` names."""
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    return sparse.csr_matrix((values.flatten(), columns.flatten(), starts), (len(columns), width))
