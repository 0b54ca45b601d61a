"""Choose the matches of an update to a round robin, a seat at a time.

`verify` chooses them again, so the results must never change. Only integers are used.
"""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

from arena.hearts.shuffle import shuffled
from arena.scheduling.format import CatchUpNeeds, Group

_Counts = npt.NDArray[np.int64]


def choose_matches(needs: CatchUpNeeds, tables_per_match: int, seed: str) -> Iterator[Group]:
    """Yield matches. Newcomers meet all others evenly, and bots short of games play each other."""
    due, is_new, met = (np.array(each, dtype=np.int64) for each in needs)
    played = met.diagonal().copy()
    # A bot must not count as its own least-met opponent.
    np.fill_diagonal(met, 1 << 40)
    fewest = met.min(axis=1)
    tiebreak = np.array(shuffled(range(len(due)), seed, "lots"))
    while due.any():
        table = [int(np.lexsort((tiebreak, -due, -is_new * (due > 0)))[0])]
        while len(table) < 4:
            meetings = met[table]
            seated_excess = is_new[table] @ (meetings - fewest[table, None])
            excess = seated_excess + is_new * (meetings - fewest).sum(axis=0)
            wrong_kind = is_new == _needs_old_opponent(table, is_new, met, tables_per_match)
            order = np.lexsort((tiebreak, played, meetings.sum(axis=0), -due, wrong_kind, excess))
            table.append(next(int(bot) for bot in order if bot not in table))
        met[np.ix_(table, table)] += tables_per_match
        fewest[table] = met[table].min(axis=1)
        played[table] += tables_per_match
        due[table] = np.maximum(due[table] - 1, 0)
        yield tuple(table)


def _needs_old_opponent(table: list[int], is_new: _Counts, met: _Counts, weight: int) -> bool:
    """Tell whether the table's newcomers have met at most their share of the earlier bots.

    Many newcomers would otherwise play only each other, and nothing would compare the two groups.
    """
    seated = [bot for bot in table if is_new[bot]]
    opponents = met[seated].sum(axis=0)
    opponents[seated] -= met[seated, seated]
    opponents[table] += weight * (len(seated) - is_new[table])
    new, old = int(opponents @ is_new), int(opponents @ (1 - is_new))
    newcomers = int(is_new.sum())
    return old * (newcomers - 1) <= new * (len(is_new) - newcomers)
