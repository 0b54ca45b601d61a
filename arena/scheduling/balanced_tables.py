"""Choose a round robin's tables, so that every pair meets about equally often.

The first stage's tables depend on the number of bots alone, and each round on the rounds before it
alone, so a longer schedule starts with a shorter one. Stored runs are resumed and verified against
all these tables, so they must never change. Only integers and arena's own shuffle are used.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

from arena.hearts.shuffle import shuffled
from arena.scheduling.format import CatchUpNeeds

Table = tuple[int, ...]
_Counts = npt.NDArray[np.int64]
_FORBIDDEN = 1 << 50
_MAX_STEPS_WITHOUT_GAIN = 60
_TABU_STEPS = 7
# Precomputed results of `count_until_all_meet` for 4 to 256 bots. The largest takes about 15
# seconds, and showing a plan needs the value. `python -m benchmarks meetings` checks them all.
_UNTIL_ALL_MEET = """
    1 1 1 1 4 2 3 2 6 2 4 2 6 2 4 3 8 3 5 3 10 3 6 3 12 3 7 4 13 4 7 4 15 4 8 4 16 5 9 5 18 5
    9 5 19 5 10 5 20 6 11 6 22 6 12 6 24 6 13 7 25 7 13 7 27 7 14 7 28 8 15 8 29 8 16 8 31 8
    16 8 32 9 17 9 33 9 18 9 35 9 18 10 36 10 19 10 38 10 20 10 39 10 21 11 40 11 21 11 43 11
    22 11 43 11 23 12 45 12 23 12 46 12 24 12 47 12 25 13 50 13 26 13 51 13 27 14 52 14 27 14
    54 14 28 14 55 14 29 15 57 15 29 15 57 15 30 15 59 15 31 16 60 16 31 16 62 16 32 16 63 16
    33 17 65 17 34 17 67 17 34 17 67 18 35 18 69 18 35 18 71 18 36 18 71 19 37 19 73 19 38 19
    75 19 38 19 76 20 39 20 78 20 40 20 79 20 40 20 80 21 41 21 82 21 42 21 83 21 42 22 84 22
    43 22 86 22 44 22 89 22 45 23 89 23 46 23 90 23 46 23 92 23 47 24 93
""".split()


def tables_per_round(bots: int) -> int:
    """Return the fewest tables at which all bots play equally often."""
    return bots // math.gcd(bots, 4)


def rounds_until_all_meet(bots: int) -> int:
    """Return the number of rounds after which every two bots have shared a table."""
    known = bots - 4 < len(_UNTIL_ALL_MEET)
    return int(_UNTIL_ALL_MEET[bots - 4]) if known else count_until_all_meet(bots)


def count_until_all_meet(bots: int) -> int:
    unmet = set(itertools.combinations(range(bots), 2))
    source, played = rounds(bots), 0
    while unmet:
        played += 1
        unmet -= {pair for table in next(source) for pair in itertools.combinations(table, 2)}
    return played


def rounds(bots: int) -> Iterator[list[Table]]:
    """Yield rounds without end. In each, all bots play equally often."""
    if bots == 4:
        yield from itertools.repeat([(0, 1, 2, 3)])
    met: _Counts = np.zeros((bots, bots), dtype=np.int64)
    sitting = 0
    while True:
        due = np.full(bots, 4 // math.gcd(bots, 4))
        tables: list[Table] = []
        while due.any():
            sitting += 1
            for table in _fill_tables(met, due, sitting):
                tables.append(table)
                due[list(table)] -= 1
                for one, other in itertools.permutations(table, 2):
                    met[one, other] += 1
        yield tables


def _fill_tables(met: _Counts, due: _Counts, sitting: int) -> list[Table]:
    """Fill as many tables as can play at once, by a tabu search over swaps of two bots."""
    bots = len(due)
    tables = min(bots, int(due.sum())) // 4
    order = sorted(shuffled(range(bots), "tables", f"{bots}/{sitting}"), key=lambda bot: -due[bot])
    # Table number `tables` stands for the bots that sit out, and has no meeting cost.
    table_of = np.empty(bots, dtype=np.int64)
    table_of[order] = np.minimum(np.arange(bots) // 4, tables)
    cost = _meeting_costs(met)
    join_cost = np.stack([cost[:, table_of == n].sum(axis=1) for n in range(tables + 1)], axis=1)
    join_cost[:, tables] = 0
    unequally_due = due[:, None] != due[None, :]
    tabu_until = np.zeros((bots, bots), dtype=np.int64)
    indices = np.arange(bots)
    best, total, lowest, best_step = table_of.copy(), 0, 0, 0
    for step in itertools.count():
        benched = table_of == tables
        move_cost = join_cost[:, table_of] - cost * ~benched - join_cost[indices, table_of][:, None]
        change = move_cost + move_cost.T
        # A bot that is due more games may not sit out in place of a bot that is due fewer.
        barred = (table_of[:, None] == table_of) | (unequally_due & (benched[:, None] | benched))
        change[barred | ((tabu_until > step) & (total + change >= lowest))] = _FORBIDDEN
        one, other = divmod(int(change.argmin()), bots)
        if change[one, other] == _FORBIDDEN or step - best_step > _MAX_STEPS_WITHOUT_GAIN:
            break
        total += int(change[one, other])
        join_cost[:, table_of[one]] += cost[:, other] - cost[:, one]
        join_cost[:, table_of[other]] += cost[:, one] - cost[:, other]
        join_cost[:, tables] = 0
        table_of[one], table_of[other] = table_of[other], table_of[one]
        tabu_until[one, other] = tabu_until[other, one] = step + _TABU_STEPS + step % 5
        if total < lowest:
            best, lowest, best_step = table_of.copy(), total, step
    return [tuple(np.flatnonzero(best == table).tolist()) for table in range(tables)]


def _meeting_costs(met: _Counts) -> _Counts:
    """Return each pair's cost of one more meeting. It grows steeply on both sides of the mean."""
    bots = len(met)
    pairs = bots * (bots - 1)
    eighths_above_mean = 8 * met - 8 * int(met.sum()) // pairs
    cost: _Counts = eighths_above_mean**3 + 64 * eighths_above_mean
    np.fill_diagonal(cost, 0)
    return cost


def catch_up_tables(needs: CatchUpNeeds, tables_per_match: int, seed: str) -> Iterator[Table]:
    """Yield an update's tables, filled a seat at a time.

    Newcomers meet all others evenly, and bots that are short of games play each other.
    """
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
