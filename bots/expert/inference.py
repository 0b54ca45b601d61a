"""Infers from the pass and the play who holds which card, and who is trying to shoot the moon.

One network reads each card that an opponent played, with the table at that time, and another reads
the pass. Their outputs are added up for each opponent, as logarithms of odds: of holding each card,
of holding it if bold, and of being bold.
"""

from typing import NamedTuple

import numpy as np
from deals import (
    BITS,
    HEARTS,
    NOBODY,
    ONE,
    QUEEN,
    SPADES,
    STEPS,
    SUIT_AT,
    Array,
    Deals,
    Sets,
    suits_of,
)
from net import Net

HOLDS, HOLDS_IF_BOLD, IS_BOLD = slice(0, 52), slice(52, 104), 104
OPPONENTS = np.arange(1, 4)
"""The opponents, as seat offsets from the bot."""


class Moves(NamedTuple):
    """Played cards, each with the public state of the table just before it."""

    card: Sets
    move: Array
    unplayed: Sets
    table: Sets
    led: Sets
    top: Sets
    winning: Array
    holder: Array
    points_out: Array
    aggression: Array

    @classmethod
    def next_in(cls, deals: Deals, cards: Sets) -> "Moves":
        return cls(
            cards,
            np.full(len(cards), deals.move),
            deals.unplayed,
            deals.table,
            deals.led,
            deals.top,
            deals.winning,
            deals.holder,
            deals.points_out,
            deals.aggression[deals.move & 3].copy(),
        )

    @classmethod
    def joined(cls, parts: list["Moves"]) -> "Moves":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def select(self, which: Array) -> "Moves":
        return Moves(*(column[which] for column in self))


def from_moves(moves: Moves, net: Net) -> Array:
    """Return a row of log odds for each move, about the seat that made it."""
    card, unplayed, place = moves.card, moves.unplayed, moves.move & 3
    bit = np.bitwise_count(card - ONE)
    above = unplayed & SUIT_AT.take(bit) & ~(card | card - ONE)
    ducks = unplayed & moves.led & moves.top - ONE
    discards = (card & moves.led == 0) & (place > 0)
    threat = (moves.holder < NOBODY) & (moves.holder != place)
    features = [
        *(place == each for each in range(4)),
        discards,
        ~discards & (card > moves.top),
        *(card & cards != 0 for cards in (HEARTS, SPADES)),
        (bit & 15) / 8,
        np.bitwise_count(above) / 4,
        np.bitwise_count(unplayed & SUIT_AT.take(bit) & card - ONE) / 4,
        (moves.move >> 2) / 4,
        moves.move < 4,
        moves.move == 0,
        moves.table & QUEEN != 0,
        np.bitwise_count(moves.table & HEARTS) / 2,
        unplayed & HEARTS == HEARTS,
        moves.holder == NOBODY,
        moves.holder == place,
        threat,
        threat & (moves.holder == moves.winning) & (place > 0),
        (moves.holder < NOBODY) * moves.points_out / 16,
        moves.aggression.clip(-16, 32) / 16,
    ]
    sets = [to_bit_rows(cards) for cards in (card, above, ducks, unplayed)]
    inputs = np.concatenate([*sets, np.array(features, np.float32).T], axis=1)
    return net.last("move_says", net.hidden("reading", net.first("move", inputs)))


def from_pass(received: Sets, direction: str, net: Net) -> Array:
    """Return the log odds that the pass gives, by deal and opponent."""
    step = STEPS[direction]
    passed_by = received[:, None] * (OPPONENTS + step == 4)
    places = np.tile(np.eye(12, dtype=np.float32)[3 * step :][:3], (len(received), 1))
    inputs = np.concatenate([to_bit_rows(passed_by.ravel()), places], axis=1)
    return net.last("pass_says", net.first("pass", inputs)).reshape(len(received), 3, -1)


def to_bit_rows(sets: Sets) -> Array:
    """Return a row of 52 bits for each set."""
    bits = np.unpackbits(suits_of(sets).view(np.uint8), bitorder="little")
    rows: Array = bits.reshape(-1, 64).take(BITS, axis=1)
    return rows
