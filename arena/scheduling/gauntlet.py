"""Seat every entrant alone against the same field, on the same shuffles."""

import itertools
from collections.abc import Iterator

from arena.scheduling.format import CatchUpNeeds, Cycle, Format, Group, Seating

_FIELD_ORDERS = list(itertools.permutations(range(3)))


class Gauntlet(Format):
    name = "gauntlet"
    has_field = True
    blocks_per_job = len(_FIELD_ORDERS)

    def cycle(self, entrants: int) -> Cycle:
        blocks = len(_FIELD_ORDERS)
        return Cycle(blocks, 4 * blocks * entrants, 4 * blocks)

    def groups(self, entrants: int, seed: str) -> Iterator[Group]:
        return itertools.repeat(tuple(range(entrants)))

    def catch_up(self, needs: CatchUpNeeds, seed: str) -> Iterator[Group]:
        for played in range(max(needs.groups)):
            yield tuple(bot for bot, due in enumerate(needs.groups) if due > played)

    def seat(self, group: Group, field: range) -> list[list[Seating]]:
        return [
            [
                tuple(clockwise[position - seat] for position in range(4))
                for clockwise in [(bot, *(field[n] for n in order)) for bot in group]
                for seat in range(4)
            ]
            for order in _FIELD_ORDERS
        ]
