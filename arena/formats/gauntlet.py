"""Every entrant alone against the same field, on the same shuffles."""

import itertools
from collections.abc import Iterator

from arena.formats.format import Cycle, Format, Seating

_FIELD_ORDERS = list(itertools.permutations(range(3)))


class Gauntlet(Format):
    name = "gauntlet"
    has_field = True
    blocks_per_job = len(_FIELD_ORDERS)

    def cycle(self, entrants: int) -> Cycle:
        blocks = len(_FIELD_ORDERS)
        return Cycle(blocks, 4 * blocks * entrants, 4 * blocks)

    def blocks(self, entrants: int, seed: str) -> Iterator[list[Seating]]:
        for order in itertools.cycle(_FIELD_ORDERS):
            clockwise = [(bot, *(entrants + place for place in order)) for bot in range(entrants)]
            yield [
                tuple(table[place - seat] for place in range(4))
                for table in clockwise
                for seat in range(4)
            ]
