"""Fit Plackett-Luce ratings on the Elo scale to all games at once, by Newton's method."""

import itertools
import math

import numpy as np

from arena.stats.logistic_model import sum_by_pair
from arena.stats.outcomes import Floats, Integers

ELO_PER_UNIT = 400 / math.log(10)
MEAN_RATING = 1500
PENALTY = 0.05
"""The weight of the sum of squared log-strengths. It keeps an unbeaten bot's rating finite."""


def fit(bots: Integers, places: Floats, count: int) -> Floats:
    """Return log-strengths by bot. A game with ties counts equally as each order that fits it."""
    orders, weights = _orders(bots, places)
    levels = np.zeros(count)
    for _ in range(200):
        gradient, hessian = -2 * PENALTY * levels, 2 * PENALTY * np.eye(count)
        for place in range(3):
            remaining = orders[:, place:]
            chances = np.exp(levels[remaining])
            chances /= chances.sum(axis=1, keepdims=True)
            weighted = weights[:, None] * chances
            expected = np.bincount(remaining.ravel(), weighted.ravel(), count)
            gradient += np.bincount(remaining[:, 0], weights, count) - expected
            products = weighted[:, :, None] * chances[:, None, :]
            hessian += np.diag(expected) - sum_by_pair(remaining, products, count)
        step = np.linalg.solve(hessian, gradient)
        longest = float(abs(step).max())
        levels += step / max(1.0, longest)
        if longest < 1e-8:
            break
    return levels


def elo(levels: Floats) -> Floats:
    ratings: Floats = MEAN_RATING + ELO_PER_UNIT * (levels - levels.mean())
    return ratings


def _orders(bots: Integers, places: Floats) -> tuple[Integers, Floats]:
    """Return each distinct finishing order, sorted, with its weight."""
    seatings = [list(seats) for seats in itertools.permutations(range(4))]
    fits = np.array([(np.diff(places.T[seats], axis=0) >= 0).all(axis=0) for seats in seatings])
    # Count weights in whole 24ths, so that the sums are exact.
    parts = 24 // fits.sum(axis=0)
    orders = np.concatenate(
        [bots[fit][:, seats] for fit, seats in zip(fits, seatings, strict=True)]
    )
    shape = (int(bots.max(initial=0)) + 1,) * 4
    codes, which = np.unique(np.ravel_multi_index(tuple(orders.T), shape), return_inverse=True)
    weights = np.bincount(which, np.concatenate([parts[fit] for fit in fits]), len(codes)) / 24
    return np.column_stack(np.unravel_index(codes, shape)), weights
