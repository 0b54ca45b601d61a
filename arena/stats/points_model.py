"""Estimate each version's points per deal against the active bots, in a round robin.

A version may never have met some of those opponents, or any like them, so its points are predicted:

1. Each version gets a level from the hearts and queens that it took. By its totals, a bot that
   takes nearly everything, and so shoots moons, would look like a strong one.
2. One regression on the levels at a table predicts a seat's points with no moon scored, and another
   predicts its moons. Each has a term for every version, for what its level does not explain.
3. The predictions are averaged over tables of the active bots, and scored by the rules.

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
from arena.stats.logistic_model import sum_by_bot
from arena.stats.outcomes import Floats, Integers, Outcomes, metric_range
from arena.store.plan import Plan

# What scoring a moon adds to the points of the cards: for the shooter, and for each of the others.
_MOON_POINTS = {"add": (-ALL_POINTS, ALL_POINTS), "subtract": (-2 * ALL_POINTS, 0), "off": (0, 0)}
_FEATURES = 8
# The prior slopes of the points regression: a seat takes its expected share of the points.
_PRIOR_SLOPES = np.array([ALL_POINTS / 4, ALL_POINTS, 0, 0, 0, 0, 0, 0])
# Ridge penalty, for slopes that the data leave open. More would bias them if bots improve fast.
_RIDGE = 0.001
_MAX_TRIPLES = 500
_EPSILON = 1e-6


class _Seats(NamedTuple):
    """Sums over each table's games, by table and seat."""

    totals: Floats
    charges: Floats
    """Points that were added for forfeits."""
    card_points: Floats
    moons: Floats
    deals: Floats


class _Regression:
    """A fit of a count per deal to a seat's features and a term per version, weighted by deals."""

    def __init__(
        self,
        design: sparse.csr_matrix,
        rows: Integers,
        counts: Floats,
        deals: Floats,
        prior: Floats,
    ) -> None:
        """Fit the model. `rows` has each seat's row of the design. `prior` has the prior slopes."""
        versions = design.shape[1] - _FEATURES
        ridge = np.append(np.full(versions, _EPSILON), np.full(_FEATURES, _RIDGE))
        total_counts, total_deals = (sum_by_bot(rows, each, 0) for each in (counts, deals))
        self.weighted = design.T.multiply(total_deals).tocsr()
        self.inverse = np.linalg.inv((self.weighted @ design).toarray() + np.diag(ridge))
        prior = ridge * np.append(np.zeros(versions), prior)
        self.coefficients = self.inverse @ (design.T @ total_counts + prior)
        self.slopes = self.coefficients[versions:]
        residuals = counts - deals * (design @ self.coefficients)[rows]
        self.scores = _sparse_rows(rows, residuals, design.shape[0]) @ design
        """What each table adds to the estimating equations of the coefficients."""


def estimate(plan: Plan, outcomes: Outcomes) -> logistic_model.Figures:
    """Return every version's figure and their covariance. `outcomes` must hold whole tables."""
    count, tables, charges = len(plan.bots), outcomes.tables, outcomes.points - outcomes.totals
    by_game = outcomes.totals, charges, outcomes.card_points, outcomes.moons_shot
    seats = _Seats(*map(outcomes.sum_by_table, (*by_game, outcomes.deals[:, None])))
    shares = seats.card_points / seats.card_points.sum(axis=1, keepdims=True)
    fit = logistic_model.fit(plan, logistic_model.LUCE, tables, shares)
    taken, weights, scores, by_level = _predict_points(plan.rules, fit, seats)
    weights.append(fit.influence(by_level))
    scores.append(_sparse_rows(tables, shares - fit.expected, count))

    # Charge forfeits as the observed fraction of the distance to the worst possible figure.
    worst, best = metric_range("points", plan.rules)
    headroom = worst * seats.deals - seats.totals
    total_headroom = sum_by_bot(tables, headroom, count).clip(_EPSILON)
    lost = sum_by_bot(tables, seats.charges, count) / total_headroom
    left = ((worst - taken) / (worst - best)).clip(0, 1)
    weights = [(1 - lost)[:, None] / (worst - best) * each for each in weights]
    weights.append(np.diag(left / total_headroom))
    scores.append(_sparse_rows(tables, seats.charges - lost[tables] * headroom, count))

    weight, score = np.hstack(weights), sparse.hstack(scores, format="csr")
    covariance = weight @ ((score.T @ score) @ weight.T) / fit.residual_share
    # Round, so that CPU-dependent floating-point error can't decide a tie or a printed digit.
    return (left * (1 - lost)).clip(0, 1).round(8), covariance, fit.blocks, fit.degrees_of_freedom


def _predict_points(
    rules: Rules, fit: logistic_model.Fit, seats: _Seats
) -> tuple[Floats, list[Floats], list[sparse.csr_matrix], Floats]:
    """Predict each version's points per deal against the active bots, with no forfeits charged.

    For their errors, also return each regression's weights and scores, whose product is how far a
    table moves the predictions, and how far each level moves them.
    """
    count, played = len(fit.levels), _Features(fit.levels[fit.matches.T])
    rows = 4 * fit.match_of[:, None] + np.arange(4)
    moon_points = _own_and_others(*_MOON_POINTS[rules.moon])
    # A version's extra points are subtracted from the other three seats. Its moon term is not.
    terms = np.array([_own_and_others(1, -1 / 3), np.eye(4)])
    counts = seats.totals - seats.moons @ moon_points, seats.moons
    regressions = [
        _Regression(
            _design(fit.matches, term, played.values, count), rows, each, seats.deals, prior
        )
        for term, each, prior in zip(terms, counts, (_PRIOR_SLOPES, 0 * _PRIOR_SLOPES), strict=True)
    ]
    slopes = np.column_stack([each.slopes for each in regressions])
    # By regression, how much each seat's prediction adds to the points of the first seat.
    seat_weights = np.array([np.eye(4)[0], moon_points[0]])
    term_weights, feature_weights = (seat_weights[:, None] @ terms)[:, 0], slopes @ seat_weights

    targets, by_level = np.zeros((2, count, count + _FEATURES)), np.zeros((count, count))
    predict_deals = _fit_game_length(played.values.sum(axis=1)[:, fit.match_of], seats.deals[:, 0])
    for bot in np.flatnonzero(fit.played):
        rivals = fit.reference[fit.rivals[bot]]
        opponents = rivals[_triples(len(rivals)).T]
        seated = np.vstack([np.full(opponents.shape[1], bot), opponents])
        features = _Features(fit.levels[seated])
        weight = predict_deals(features.values.sum(axis=1))
        weight /= weight.sum()
        for part in range(2):
            by_seat = term_weights[part, :, None] * weight
            targets[part, bot, :count] = sum_by_bot(seated, by_seat, count)
        targets[:, bot, count:] = seat_weights @ (features.values @ weight).T
        by_level[bot] = sum_by_bot(seated, weight * features.gradient(feature_weights), count)

    # An error in a level also moves the features of the games played, and so the coefficients.
    taken, weights = np.zeros(count), []
    for target, regression in zip(targets, regressions, strict=True):
        taken += target @ regression.coefficients
        weights.append(target @ regression.inverse)
        gradients = [played.gradient(np.outer(regression.slopes, seat)) for seat in np.eye(4)]
        moved = _sparse_rows(fit.matches.repeat(4, 0), np.transpose(gradients, (2, 0, 1)), count)
        by_level -= weights[-1] @ (regression.weighted @ moved).toarray()
    return taken, weights, [each.scores for each in regressions], by_level


def _own_and_others(own: float, others: float) -> Floats:
    """Return a matrix by seat and seat, with `own` on its diagonal."""
    return np.where(np.eye(4, dtype=bool), float(own), others)


class _Features:
    """The regressions' features, from levels by seat and table. Tables come last, for speed.

    They are the powers 0 to 3 of the seat's expected share above a quarter, the sum of the other
    seats' squares, and its level above the table's mean. The last two are powers of its share with
    the levels reversed, which tells strong bots apart where they compete for a bonus.
    """

    def __init__(self, levels: Floats) -> None:
        above = np.ascontiguousarray(levels - levels.mean(axis=0))
        odds = np.exp([above, -above])
        self._shares = odds / odds.sum(axis=1, keepdims=True)
        excess, bonus = self._shares - 1 / 4
        square = excess * excess
        powers = np.ones_like(excess), excess, square, excess * square
        self.values = np.array([*powers, square.sum(axis=0) - square, above / 4, bonus, bonus**2])
        """The features, by feature, seat and table."""

    def gradient(self, weights: Floats) -> Floats:
        """Differentiate a sum of features, weighted by feature and seat, by each seat's level."""
        _, linear, square, cube, others, above, bonus, bonus_square = weights[:, :, None]
        excess, reverse = self._shares - 1 / 4
        by_excess = linear + excess * (2 * (square + others.sum() - others) + 3 * cube * excess)
        scaled = self._shares * [by_excess, bonus + 2 * bonus_square * reverse]
        by_share, by_reverse = scaled - self._shares * scaled.sum(axis=1, keepdims=True)
        return np.asarray(by_share - by_reverse + (above - above.sum() / 4) / 4)


def _design(tables: Integers, terms: Floats, features: Floats, count: int) -> sparse.csr_matrix:
    """Return a row for each seat of each table: the versions' terms, and then its features."""
    last = np.broadcast_to(count + np.arange(_FEATURES), (tables.size, _FEATURES))
    values = np.hstack([np.tile(terms, (len(tables), 1)), features.T.reshape(last.shape)])
    return _sparse_rows(np.hstack([tables.repeat(4, axis=0), last]), values, count + _FEATURES)


def _fit_game_length(features: Floats, deals: Floats) -> Callable[[Floats], Floats]:
    """Return a function from tables' summed features to their deals. Uneven tables end sooner."""
    centre, mean = features.mean(axis=1, keepdims=True), deals.mean()
    spread = features - centre
    ridge = _RIDGE * np.eye(_FEATURES)
    slopes = np.linalg.solve(spread @ spread.T + ridge, spread @ (deals - mean))
    ends = deals.min(), deals.max()
    return lambda tables: np.clip(mean + slopes @ (tables - centre), *ends)


@functools.lru_cache(maxsize=2)
def _triples(size: int) -> Integers:
    """Return all sets of three from `range(size)`, or a sample with each member equally often."""
    if math.comb(size, 3) <= _MAX_TRIPLES:
        return np.array(list(itertools.combinations(range(size), 3)))
    offsets = np.array([(0, *pair) for pair in itertools.combinations(range(1, size), 2)])
    wanted = max(_MAX_TRIPLES // size, 1)
    chosen = offsets[(2 * np.arange(wanted) + 1) * len(offsets) // (2 * wanted)]
    return np.asarray((chosen + np.arange(size)[:, None, None]).reshape(-1, 3) % size)


def _sparse_rows(columns: Integers, values: Floats, width: int) -> sparse.csr_matrix:
    """Return a matrix that has each row of `values` in the columns that `columns` names."""
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    return sparse.csr_matrix((values.flatten(), columns.flatten(), starts), (len(columns), width))
