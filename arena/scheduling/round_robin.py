"""Define the formats in which entrants play each other, four at a table, a match at a time."""

import itertools
import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator

from arena.hearts.shuffle import shuffled
from arena.scheduling import balanced_tables
from arena.scheduling.balanced_tables import Table
from arena.scheduling.format import CatchUpNeeds, Cycle, Format, Group, Meetings, Seating

# In a block every bot holds every seat's cards once. In a match every ordered pair of bots holds
# every ordered pair of seats once, so nobody gains from a neighbour.
_MATCH = [
    [["ABCD".index(bot) for bot in seating] for seating in block.split()]
    for block in ("ABCD BADC CDAB DCBA", "ACDB CABD DBAC BDCA", "ADBC DACB BCAD CBDA")
]
# Meetings are counted by pair only up to this many matches, which take a second or two to seat.
_MAX_MATCHES_COUNTED = 600


class _MatchFormat(Format):
    has_field = False
    blocks_per_job = len(_MATCH)

    @abstractmethod
    def _tables_per_cycle(self, entrants: int) -> int: ...

    @abstractmethod
    def _tables(self, entrants: int) -> Iterator[Table]: ...

    def cycle(self, entrants: int) -> Cycle:
        blocks = len(_MATCH) * self._tables_per_cycle(entrants)
        return Cycle(blocks, 4 * blocks, 16 * blocks // entrants)

    def groups(self, entrants: int, seed: str) -> Iterator[Group]:
        # The seed shuffles the entrants, so a bot's name does not choose its opponents.
        order = shuffled(range(entrants), seed, "lots")
        return (tuple(order[slot] for slot in table) for table in self._tables(entrants))

    def catch_up(self, needs: CatchUpNeeds, seed: str) -> Iterator[Group]:
        return balanced_tables.catch_up_tables(needs, len(_MATCH), seed)

    def seat(self, group: Group, field: range) -> list[list[Seating]]:
        return [
            [(group[a], group[b], group[c], group[d]) for a, b, c, d in block] for block in _MATCH
        ]

    def groups_to_meet_all(self, entrants: int) -> int:
        return math.ceil((entrants - 1) / 3)

    def meetings(self, entrants: int, blocks: int) -> Meetings:
        matches, pairs = blocks // len(_MATCH), math.comb(entrants, 2)
        return Meetings(pairs, 6 * matches / pairs, self._count_by_pair(entrants, matches))

    def _count_by_pair(self, entrants: int, matches: int) -> list[int] | None:
        pairs = math.comb(entrants, 2)
        return [6 * matches // pairs] * pairs


class RoundRobin(_MatchFormat):
    name = "round_robin"

    def _tables_per_cycle(self, entrants: int) -> int:
        return balanced_tables.tables_per_round(entrants)

    def _tables(self, entrants: int) -> Iterator[Table]:
        return itertools.chain.from_iterable(balanced_tables.rounds(entrants))

    def min_cycles(self, entrants: int) -> int:
        return balanced_tables.rounds_until_all_meet(entrants)

    def _count_by_pair(self, entrants: int, matches: int) -> list[int] | None:
        if entrants == 4:
            return super()._count_by_pair(entrants, matches)
        if matches > _MAX_MATCHES_COUNTED:
            return None
        tables = itertools.islice(self._tables(entrants), matches)
        met = Counter(pair for table in tables for pair in itertools.combinations(table, 2))
        return [met[pair] for pair in itertools.combinations(range(entrants), 2)]


class AllTables(_MatchFormat):
    name = "all_tables"
    limit_hint = "Use `format: round_robin`"
    can_update = False

    def _tables_per_cycle(self, entrants: int) -> int:
        return math.comb(entrants, 4)

    def _tables(self, entrants: int) -> Iterator[Table]:
        tables = list(itertools.combinations(range(entrants), 4))
        return itertools.cycle(shuffled(tables, "tables", "all"))
