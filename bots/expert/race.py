"""Finds the best plan in rounds of playouts, and drops a plan as soon as it can't catch up."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from net import Array
from search import MILLION

SHARES = 1 / 8, 1 / 8, 1 / 4, 1 / 2
"""Each round's share of the worlds."""
_CERTAINTY = 1.7
"""A plan is dropped if it trails by this many standard errors, less `_NEGLIGIBLE`."""
_NEGLIGIBLE = 0.006
_COMPARING_ROUNDS = 3
"""The fixed length of a race that compares held plans. Stopping on a gap would overstate it."""
_MIN_WORLDS = 8
"""With fewer different worlds than this, a standard error means little."""

Round = Callable[[Array, int, int], tuple[Array, Array]]
"""A function that takes some plans, a round's number and how many worlds to draw. It returns what
`search.play_plans` does, and how often each world was drawn."""


def run(
    playouts: int, priors: Array, held: Sequence[Array], play: Round
) -> list[tuple[int, float]]:
    """Return the plans with their scores: the winner, the other finalists, then the rest.

    All plans of a round are played in the same worlds, so that luck cancels between them. A plan's
    prior is added to the sum of its utilities over all rounds. It decides between those that the
    playouts can't tell apart, and is no part of the score. The best of each group in `held` is
    never dropped.
    """
    size = len(priors)
    draws = max(1, playouts * (2 if size > 3 else 1) // size)
    alive, means = np.arange(size), []
    values, counts = np.zeros((2, size, 0), np.int64), np.zeros(0, np.int64)
    for number, share in enumerate(SHARES):
        new_values, new_counts = play(alive, number, math.ceil(share * draws))
        values = np.concatenate([values, new_values], axis=2)
        counts = np.concatenate([counts, new_counts])
        utilities, scores = values @ counts / (counts.sum() * MILLION)
        utilities += priors[alive] / draws
        means.append(dict(zip(alive.tolist(), scores.tolist(), strict=True)))
        order = np.argsort(-utilities, kind="stable")
        winner = int(alive[order[0]])
        errors = _errors(values[0] - values[0, order[0]], counts)
        behind = utilities[order[0]] - utilities + _NEGLIGIBLE > _CERTAINTY * errors
        most = size if number == 0 or size <= 3 else math.ceil(size / 3)
        contenders = {order[0], *order[~behind[order]][: most - 1]}
        is_settled = number + 1 == _COMPARING_ROUNDS if len(held) > 1 else len(contenders) == 1
        if is_settled or counts.sum() >= draws:
            break
        kept = contenders | {next(n for n in order if alive[n] in group) for group in held}
        alive, values = alive[sorted(kept)], values[:, sorted(kept)]
    return _estimates(means, winner)


def _errors(differences: Array, counts: Array) -> Array:
    """Return the standard error of each row's weighted mean."""
    if len(counts) < _MIN_WORLDS:
        return np.full(len(differences), np.inf)
    # In steps of 1/10,000, so that the sums of squares fit 64 bits.
    steps = (differences - (differences @ counts // counts.sum())[:, None]) // 100 * counts
    errors: Array = np.sqrt((steps * steps).sum(axis=1)) * 100 / (counts.sum() * MILLION)
    return errors


def _estimates(means: list[dict[int, float]], winner: int) -> list[tuple[int, float]]:
    """Order the plans, given their mean scores after each round that they played.

    A dropped plan is valued by how far it trailed the winner at the time. That is based on few
    playouts, so it is capped below the best value.
    """
    final = means[-1]
    cap = max(final.values()) - 0.001
    dropped = {
        plan: min(final[winner] - (scores[winner] - score), cap)
        for scores in means
        for plan, score in scores.items()
        if plan not in final
    }
    finalists = sorted(final.items(), key=lambda each: (each[0] != winner, -each[1]))
    return finalists + sorted(dropped.items(), key=lambda each: -each[1])
