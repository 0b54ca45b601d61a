"""Plays each choice out in many worlds, and spends most of its effort on those that look best."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import policy
from deals import Array, Deals

from arena.sdk import Rules

# How far two totals typically drift apart in one deal, and how fast the highest total rises.
_DRIFT_A_DEAL = 12
_RISE_A_DEAL = 8.5
# Values are summed as whole millionths, since the order of a sum of floats varies by machine.
_MILLION = 1e6


def play_out(deals: Deals, weights: Array) -> Array:
    """The points by seat when all play the policy's favourite cards."""
    while deals.move < 48:
        options = policy.to_play(deals)
        deals.play(options.best(policy.scores_of(options, weights)))
    while deals.move < 52:
        deals.play(deals.hands[deals.move & 3].copy())
    return deals.result()[0]


def prospects(points: Array, totals: Sequence[int], seat: int, rules: Rules, greed: float) -> Array:
    """About the game's score, from -3 to +3, to be expected once these points are added.

    `greed` is the weight of winning outright, against that of each place being one better.
    """
    after = points + np.array(totals)[:, None]
    leads = np.delete(after, seat, axis=0) - after[seat]
    to_go = rules.target - after.max(axis=0)
    spread = np.where(to_go > 0, _DRIFT_A_DEAL * np.sqrt(to_go.clip(0) / _RISE_A_DEAL + 0.7), 0.1)
    # An S-curve from exact operations alone, so that all machines round it alike.
    ahead = 0.5 + 0.5 * leads / np.sqrt(leads * leads + 1.5 * spread * spread)
    placed = (ahead[0] + ahead[1] + ahead[2]) / 3
    winning = ahead[0] * ahead[1] * ahead[2]
    # The last term keeps it from throwing points away in a game that is as good as decided.
    margin = 0.004 * (points.sum(axis=0) - 4 * points[seat]) / 3
    value: Array = 6 * ((1 - greed) * placed + greed * winning) - 3 + margin
    return value


def rounds(choices: int, playouts: int) -> list[tuple[int, int]]:
    """For each round of the race, the choices that are still in it and the worlds that it uses."""
    sizes = [choices]
    while sizes[-1] > 3:
        sizes.append(max(2, math.ceil(sizes[-1] / 3)))
    return [(size, max(1, playouts // len(sizes) // size)) for size in sizes]


def race(
    sizes: Sequence[int], shares: Sequence[Array], counts: Array, leanings: Array,
    values_of: Callable[[Array, Array], Array],
) -> list[tuple[int, float]]:  # fmt: skip
    """Choices with their values, winner first. `values_of` takes a choice and a world a playout.

    `shares` has each round's worlds, and `counts` the weight of every world. All choices of a round
    meet the same worlds, so that luck cancels between them. A choice's sum starts at its leaning,
    which decides between those that the playouts can't tell apart, and is no part of its value.
    """
    alive = np.arange(sizes[0])
    starts = np.round(_MILLION * leanings).astype(np.int64)
    sums = starts.copy()
    weight = 0
    behind: list[tuple[int, int, float]] = []
    for worlds, kept in zip(shares, [*sizes[1:], 1], strict=True):
        if len(worlds):
            values = values_of(alive.repeat(len(worlds)), np.tile(worlds, len(alive)))
            whole = np.round(_MILLION * values).astype(np.int64).reshape(len(alive), -1)
            sums[alive] += whole @ counts[worlds]
            weight += int(counts[worlds].sum())
        alive = alive[np.argsort(-sums[alive], kind="stable")]
        means = (sums - starts) / weight / _MILLION
        gaps = means[alive[kept - 1]] - means[alive[kept:]]
        behind[:0] = [(c, alive[kept - 1], gap) for c, gap in zip(alive[kept:], gaps, strict=True)]
        alive = alive[:kept]
    # A choice that dropped out is valued by how far it trailed the last one that stayed in.
    found = {int(alive[0]): float(means[alive[0]])}
    for choice, rival, gap in behind:
        found[int(choice)] = found[int(rival)] - gap
    winner, *others = found.items()
    return [winner, *sorted(others, key=lambda other: -other[1])]
