"""Simulates each choice in many sampled deals ("worlds"), with most effort on the best choices."""

import math
from collections.abc import Callable, Sequence

import forecast
import numpy as np
import policy
from deals import Array, Deals
from net import UNIT, Net

from arena.sdk import PassView, Rules

# How far two totals typically drift apart in one deal, and how fast the highest total rises.
_DRIFT_PER_DEAL = 12
_RISE_PER_DEAL = 8.5
_MEAN_POINTS = 6.5
_DEALS_IN_A_FORECAST = 0.6
"""The remaining variance, in deals, when a playout stops early."""
_LAST_FORECAST = 28
_MOVES_PER_EFFORT, _MOVES_PER_FORECAST = 8, 3
# Values are summed as whole millionths, since the order of a sum of floats varies by machine.
_MILLION = 1e6


def horizon(move: int, rules: Rules) -> int:
    """Return the move at which playouts stop. Early in a deal, that is after two more tricks.

    The forecast takes over there. It is quicker and less noisy, but knows only the usual scoring.
    """
    usual = rules.moon != "off" and not rules.jack_of_diamonds and not rules.no_tricks
    end = move // 4 * 4 + 12
    return end if usual and end <= _LAST_FORECAST else 52


def play_out(deals: Deals, net: Net, end: int = 52) -> Array:
    """Return the points by seat if all play the policy's favourites, or their forecast at `end`."""
    while deals.move < min(end, 48):
        deals.play(policy.to_play(deals, deals.distinct()).best_cards(net))
    if end < 52:
        margins = forecast.margins(forecast.table_features(deals), net).T.astype(float) / UNIT
        return deals.by_seat(_MEAN_POINTS - margins)
    while deals.move < 52:
        deals.play(deals.hands[deals.move & 3].copy())
    return deals.result()[0]


def utilities(points: Array, view: PassView, rules: Rules, greed: float, sure: bool) -> Array:
    """Return two rows: the utility of adding these points, and the expected game score then.

    In the utility, `greed` is the weight of winning outright, against each place being one better.
    `sure` is False if the points are a forecast.
    """
    seat, after = view.seat, points + np.array(view.totals)[:, None]
    margins = np.delete(after, seat, axis=0) - after[seat]
    to_go = rules.target - after.max(axis=0)
    deals_left = ((to_go > 0) * (to_go / _RISE_PER_DEAL + 0.7)).clip(0, rules.max_deals - view.deal)
    spread = np.maximum(
        _DRIFT_PER_DEAL * np.sqrt(deals_left + (0 if sure else _DEALS_IN_A_FORECAST)), 0.1
    )
    # Build the sigmoid from correctly rounded operations, so that all machines agree.
    ahead = 0.5 + 0.5 * margins / np.sqrt(margins * margins + 1.5 * spread * spread)
    placed = (ahead[0] + ahead[1] + ahead[2]) / 3
    winning = ahead[0] * ahead[1] * ahead[2]
    # Add a small term for points, so that the bot still avoids them in a nearly decided game.
    margin = 0.004 * (points.sum(axis=0) - 4 * points[seat]) / 3
    utility = 6 * ((1 - greed) * placed + greed * winning) - 3 + margin
    return np.array([utility, 6 * placed - 3])


def rounds(choices: int, effort: int, move: int, rules: Rules) -> list[tuple[int, int]]:
    """Return the number of choices and of worlds for each round of the race."""
    moves = min(horizon(move, rules) + _MOVES_PER_FORECAST, 48) - move
    playouts = min(max(effort * _MOVES_PER_EFFORT // max(moves, 1), effort // 3), effort)
    # Use at most two rounds, since each has an overhead of about 250 playouts.
    sizes = [choices, math.ceil(choices / 3)] if choices > 3 else [choices]
    return [(size, max(1, playouts // len(sizes) // size)) for size in sizes]


def race(
    stages: Sequence[tuple[int, int]], counts: Array, priors: Array, held: Sequence[Array],
    values_of: Callable[[Array, Array], Array],
) -> list[tuple[int, float]]:  # fmt: skip
    """Return the choices with their scores: the winner, the other finalists, then the rest.

    `values_of` takes a choice and a world for each playout, and gives utilities and scores.
    `counts` has each world's weight. All choices of a round are played in the same worlds, so
    that luck cancels between them. A choice's sum starts at its prior, which decides between those
    that the playouts can't tell apart, and is no part of its score. The best of each group in
    `held` is never eliminated.
    """
    utility_sums = np.round(_MILLION * priors).astype(np.int64)
    alive, scores = np.arange(len(utility_sums)), np.zeros(len(utility_sums), np.int64)
    means, played = [], 0
    drawn = np.flatnonzero(counts)
    amounts = np.cumsum([amount for _, amount in stages])
    shares = np.split(drawn, -(-amounts[:-1] * len(drawn) // amounts[-1]))
    for (size, _), worlds in zip(stages, shares, strict=True):
        if not len(worlds):
            break
        alive = _in_order(alive, utility_sums)
        kept = [alive[np.isin(alive, group)][:1] for group in held]
        alive = np.unique(np.concatenate([alive[:size], *kept]))
        values = values_of(alive.repeat(len(worlds)), np.tile(worlds, len(alive)))
        whole = np.round(_MILLION * values).astype(np.int64).reshape(2, len(alive), -1)
        sums = whole @ counts[worlds]
        utility_sums[alive] += sums[0]
        scores[alive] += sums[1]
        played += counts[worlds].sum()
        means.append((alive, scores / played / _MILLION))
    winner = int(_in_order(alive, utility_sums)[0])
    # Value an eliminated choice by how far it trailed the winner at the time. That is based on few
    # playouts, so cap it below the best value.
    estimates, last = np.zeros(len(utility_sums)), means[-1][1]
    for runners, mean in means:
        estimates[runners] = last[winner] - (mean[winner] - mean[runners])
    dropped = np.setdiff1d(np.arange(len(estimates)), alive)
    estimates[dropped] = estimates[dropped].clip(max=last[alive].max() - 0.001)
    order = [winner, *_in_order(alive[alive != winner], estimates), *_in_order(dropped, estimates)]
    return [(int(choice), float(estimates[choice])) for choice in order]


def _in_order(choices: Array, worth: Array) -> Array:
    ordered: Array = choices[np.argsort(-worth[choices], kind="stable")]
    return ordered
