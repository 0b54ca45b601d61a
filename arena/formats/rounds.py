"""Chooses a round robin's tables, so that every pair meets about equally often.

The tables depend on the number of bots alone, and each round on the rounds before it alone, so a
longer schedule starts with a shorter one. Stored runs are resumed and verified against them: the
search uses only integers and arena's own shuffle, and its results must never change.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

from arena.hearts.shuffle import shuffled

Table = tuple[int, ...]
_Counts = npt.NDArray[np.int64]
_NEVER = 1 << 50
_STEPS_WITHOUT_GAIN = 60
_TABU_STEPS = 7


def tables_per_round(bots: int) -> int:
    """The fewest tables at which all bots play equally often."""
    return bots // math.gcd(bots, 4)


def rounds(bots: int) -> Iterator[list[Table]]:
    if bots == 4:
        yield from itertools.repeat([(0, 1, 2, 3)])
    met: _Counts = np.zeros((bots, bots), dtype=np.int64)
    sitting = 0
    while True:
        due = np.full(bots, 4 // math.gcd(bots, 4))
        tables: list[Table] = []
        while due.any():
            sitting += 1
            for table in _seat(met, due, sitting):
                tables.append(table)
                due[list(table)] -= 1
                for one, other in itertools.permutations(table, 2):
                    met[one, other] += 1
        yield tables


def _seat(met: _Counts, due: _Counts, sitting: int) -> list[Table]:
    """Fills as many tables as can play at once, by a tabu search over swaps of two bots."""
    bots = len(due)
    tables = min(bots, int(due.sum())) // 4
    order = sorted(shuffled(range(bots), "tables", f"{bots}/{sitting}"), key=lambda bot: -due[bot])
    # Table number `tables` is the bench, where meeting costs nothing.
    at = np.empty(bots, dtype=np.int64)
    at[order] = np.minimum(np.arange(bots) // 4, tables)
    cost = _costs(met)
    joining = np.stack([cost[:, at == table].sum(axis=1) for table in range(tables + 1)], axis=1)
    joining[:, tables] = 0
    unequally_due = due[:, None] != due[None, :]
    free_from = np.zeros((bots, bots), dtype=np.int64)
    everyone = np.arange(bots)
    best, total, lowest, gained_at = at.copy(), 0, 0, 0
    for step in itertools.count():
        benched = at == tables
        moving = joining[:, at] - cost * ~benched - joining[everyone, at][:, None]
        change = moving + moving.T
        # Those who are owed more games may not be benched for those who are owed fewer.
        barred = (at[:, None] == at) | (unequally_due & (benched[:, None] | benched))
        change[barred | ((free_from > step) & (total + change >= lowest))] = _NEVER
        one, other = divmod(int(change.argmin()), bots)
        if change[one, other] == _NEVER or step - gained_at > _STEPS_WITHOUT_GAIN:
            break
        total += int(change[one, other])
        joining[:, at[one]] += cost[:, other] - cost[:, one]
        joining[:, at[other]] += cost[:, one] - cost[:, other]
        joining[:, tables] = 0
        at[one], at[other] = at[other], at[one]
        free_from[one, other] = free_from[other, one] = step + _TABU_STEPS + step % 5
        if total < lowest:
            best, lowest, gained_at = at.copy(), total, step
    return [tuple(np.flatnonzero(best == table).tolist()) for table in range(tables)]


def _costs(met: _Counts) -> _Counts:
    """What one more meeting costs. It grows steeply on both sides of the mean."""
    bots = len(met)
    pairs = bots * (bots - 1)
    eighths_above_mean = 8 * met - 8 * int(met.sum()) // pairs
    cost: _Counts = eighths_above_mean**3 + 64 * eighths_above_mean
    np.fill_diagonal(cost, 0)
    return cost
