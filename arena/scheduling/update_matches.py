"""Chooses the matches of an update to a round robin, a seat at a time.

`verify` chooses them again, so the results must never change. Only integers are used.
"""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

from arena.hearts.shuffle import shuffled
from arena.scheduling.format import Group, Shortfall

_Counts = npt.NDArray[np.int64]


def matches(shortfall: Shortfall, tables_per_match: int, seed: str) -> Iterator[Group]:
    """A newcomer meets all others evenly. Those who only lack games play each other."""
    due, is_new, met = (np.array(each, dtype=np.int64) for each in shortfall)
    played = met.diagonal().copy()
    # Nobody is the one that it has met least.
    np.fill_diagonal(met, 1 << 40)
    least = met.min(axis=1)
    lots = np.array(shuffled(range(len(due)), seed, "lots"))
    while due.any():
        table = [int(np.lexsort((lots, -due, -is_new * (due > 0)))[0])]
        while len(table) < 4:
            meetings = met[table]
            for_the_seated = is_new[table] @ (meetings - least[table, None])
            uneven = for_the_seated + is_new * (meetings - least).sum(axis=0)
            wrong_kind = is_new == _lack_old_opponents(table, is_new, met, tables_per_match)
            order = np.lexsort((lots, played, meetings.sum(axis=0), -due, wrong_kind, uneven))
            table.append(next(int(bot) for bot in order if bot not in table))
        met[np.ix_(table, table)] += tables_per_match
        least[table] = met[table].min(axis=1)
        played[table] += tables_per_match
        due[table] = np.maximum(due[table] - 1, 0)
        yield tuple(table)


def _lack_old_opponents(table: list[int], is_new: _Counts, met: _Counts, weight: int) -> bool:
    """True unless the newcomers here have met more than their share of the bots that were there.

    Many newcomers would otherwise play only each other, and nothing would compare the two groups.
    """
    seated = [bot for bot in table if is_new[bot]]
    opponents = met[seated].sum(axis=0)
    opponents[seated] -= met[seated, seated]
    opponents[table] += weight * (len(seated) - is_new[table])
    new, old = int(opponents @ is_new), int(opponents @ (1 - is_new))
    newcomers = int(is_new.sum())
    return old * (newcomers - 1) <= new * (len(is_new) - newcomers)
