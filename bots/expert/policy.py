"""How every seat plays in a playout: a card's score is a sum of entries in ten small tables.

A table is indexed by a few features of the card and of what its player can see. train.py fills the
tables by self-play. Scores are small whole numbers, which floats add up exactly on any machine.
"""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from deals import (
    ALL,
    HEARTS,
    NOBODY,
    ONE,
    QUEEN,
    STEPS,
    Array,
    Deals,
    Sets,
    suits_of,
)

WEIGHTS = Path(__file__).with_name("weights.npz")
UNIT = 32
"""A card that scores this much more is e times as likely."""

# Features, with the number of values that each has. Higher counts are cut to the last value.
_SITUATION = {
    "mode": 7,  # leading, following as 2nd, 3rd or 4th, discarding, discarding last, passing
    "shooting": 2,
    "queen": 4,  # gone, with the others, mine, on the table
    "hearts_at_stake": 3,
    "trick": 13,
    "stage": 4,
    "moon": 6,  # see _moon_state
    "points_out": 3,
    "can_duck": 2,
    "losers": 6,
    "exits": 4,
}
_CARD = {
    "kind": 5,  # minor suit, heart, low spade, the queen, high spade
    "rank": 13,
    "under": 7,  # the others' cards of the suit below it
    "over": 7,
    "few_under": 3,
    "few_over": 3,
    "out": 10,
    "own_under": 4,
    "own_over": 4,
    "under_lowest": 4,
    "effect": 4,  # loses, is the highest that loses, is the lowest that wins, wins
    "voids": 3,  # known among those still to play
}
_TABLES = (
    "effect can_duck queen hearts_at_stake voids",
    "under over effect queen",
    "own_under own_over effect queen stage",
    "under over own_under own_over",
    "effect out voids queen",
    "effect moon points_out hearts_at_stake few_over",
    "effect few_over losers moon stage",
    "effect few_under exits queen stage",
    "own_under own_over under_lowest out",
    "rank trick effect",
)


def _layout() -> tuple[Array, Array, int]:
    """Strides that turn features into places in one flat array, and where each table starts."""
    sizes = _SITUATION | _CARD
    strides = np.zeros((len(_TABLES), len(sizes)), np.float32)
    starts = [0]
    for row, table in enumerate(_TABLES):
        names = [*table.split(), "kind", "shooting", "mode"]
        for number, name in enumerate(names):
            strides[row, list(sizes).index(name)] = math.prod(sizes[n] for n in names[:number])
        starts.append(starts[-1] + math.prod(sizes[name] for name in names))
    return strides, np.array(starts[:-1], np.float32), starts[-1]


_STRIDES, _STARTS, SIZE = _layout()
_SITUATION_STRIDES, _CARD_STRIDES = (
    part.copy() for part in np.split(_STRIDES.T, [len(_SITUATION)])
)
_EACH_TABLE = np.ones(len(_TABLES), np.float32)
_SITUATION_CAPS, _CARD_CAPS = (
    np.array([[size - 1] for size in sizes.values()], np.uint8) for sizes in (_SITUATION, _CARD)
)
# Once glibc has freed a block this large, it stops handing smaller ones back to the kernel, which
# would cost a page fault for each 4 KB of every large array.
np.empty(30 << 20, np.uint8)
_KIND_AT = np.array([0] * 32 + [1] * 16 + [2] * 10 + [3] + [4] * 5, np.uint8)
_UP_TO_HIGHEST = np.array([(1 << n.bit_length()) - 1 for n in range(1 << 13)], np.uint16)
_FOLLOWING, _DISCARDING, _PASSING = 1, 4, 6
_NO_POINTS, _ONLY_MINE, _SPLIT, _HOLDER_WINNING, _HOLDER_BEATEN, _HOLDER_TO_PLAY = range(6)


def _moon_state_of(place: int, holder: int, winning: int) -> int:
    if holder > 3:
        return _NO_POINTS if holder == NOBODY else _SPLIT
    if holder < place:
        return _HOLDER_WINNING if holder == winning else _HOLDER_BEATEN
    return _ONLY_MINE if holder == place else _HOLDER_TO_PLAY


_MOON_STATES = np.array(
    [[_moon_state_of(place, *divmod(code, 4)) for code in range(24)] for place in range(4)],
    np.uint8,
)


class Options(NamedTuple):
    """The cards open in many deals, one deal's after another's."""

    deal: Array
    bit: Array
    first: Array
    """By deal, where its cards begin."""
    entries: Array
    """By card and table, a place in the weights."""

    def best(self, scores: Array) -> Sets:
        keys = np.maximum.reduceat(scores.astype(np.int32) * 64 + self.bit, self.first)
        cards: Sets = ONE << (keys & 63).astype(np.uint64)
        return cards


def load() -> Array:
    with np.load(WEIGHTS) as file:
        weights: Array = file["weights"].astype(np.float32)
    return weights


def scores_of(options: Options, weights: Array) -> Array:
    scores: Array = weights.take(options.entries) @ _EACH_TABLE
    return scores


def to_play(deals: Deals) -> Options:
    place, trick = deals.move & 3, deals.move // 4
    hand = deals.hands[place]
    mode: Array | int = 0
    if place:
        mode = np.where(hand & deals.led, _FOLLOWING + place - 1, _DISCARDING + (place == 3))
    moon, points_out = _moon_state(deals, place)
    situation: dict[str, Array | int] = {
        "mode": mode,
        "shooting": deals.bold[place] & (moon <= _ONLY_MINE),
        "queen": np.bitwise_count(deals.unplayed & QUEEN)
        + np.bitwise_count(hand & QUEEN)
        + 3 * np.bitwise_count(deals.table & QUEEN),
        "hearts_at_stake": np.bitwise_count(deals.table & HEARTS),
        "trick": trick,
        "stage": (trick + 1) // 3,
        "moon": moon,
        "points_out": (points_out > 3) + (points_out > 12).view(np.uint8),
    }
    ducks = hand & deals.led & (deals.top - ONE)
    voids = deals.voids[place + 1 :].sum(axis=0, dtype=np.uint64)
    winners = hand & deals.led & ~ducks
    return _options(deals.legal(), hand, deals.unplayed ^ hand, ducks, winners, voids, situation)


def to_pass(dealt: Sets, passed: Sets, bold: Array, direction: str) -> Options:
    """A pass is chosen card by card. All deals must have chosen as many."""
    hand, none = dealt ^ passed, np.zeros_like(dealt)
    picked = int(np.bitwise_count(passed[0]))
    situation: dict[str, Array | int] = {
        **dict.fromkeys(("hearts_at_stake", "moon", "points_out"), 0),
        "mode": _PASSING,
        "shooting": bold,
        "queen": 1 + np.bitwise_count(hand & QUEEN) - np.bitwise_count(passed & QUEEN),
        "trick": STEPS[direction],
        "stage": picked,
    }
    return _options(hand, hand, ALL ^ dealt, none, none, none, situation)


def _moon_state(deals: Deals, place: int) -> tuple[Array, Array]:
    """Who, if anyone, has taken all the points so far; and how many those are."""
    if deals.rules.moon == "off":
        return np.full_like(deals.points_out, _SPLIT), deals.points_out
    return _MOON_STATES[place].take(deals.winning + 4 * deals.holder), deals.points_out


def _options(
    legal: Sets, hand: Sets, others: Sets, ducks: Sets, winners: Sets, voids: Sets,
    situation: dict[str, Array | int],
) -> Options:  # fmt: skip
    count = np.bitwise_count
    own, out = suits_of(hand), suits_of(others)
    own_count, out_count = count(own), count(out)
    under_lowest = count(out & (own - 1) & ~own)
    masters = count(own & ~_UP_TO_HIGHEST.take(out))
    situation |= {
        "can_duck": ducks != 0,
        "losers": _over_suits((own_count - masters) * (3 * masters <= out_count)),
        "exits": _over_suits((under_lowest <= 1) & (under_lowest < out_count)),
    }

    flat = np.unpackbits(suits_of(legal).view(np.uint8), bitorder="little").view(bool).nonzero()[0]
    deal, suit = flat >> 6, flat >> 4
    bit = flat.astype(np.uint8) & 63
    itself = np.uint16(1) << (bit & 15)
    below = itself - 1
    out_here, own_under = out_count.take(suit), count(own.take(suit) & below)
    under = count(out.take(suit) & below)
    over = out_here - under
    ducking, winning = suits_of(ducks).take(suit), suits_of(winners).take(suit)
    card = {
        "kind": _KIND_AT.take(bit),
        "rank": bit & 15,
        "under": under,
        "over": over,
        "few_under": under,
        "few_over": over,
        "out": out_here,
        "own_under": own_under,
        "own_over": own_count.take(suit) - own_under - 1,
        "under_lowest": under_lowest.take(suit),
        "effect": (ducking & ~below == itself)
        + (winning & itself != 0) * (np.uint8(2) + (winning & below != 0)),
        "voids": suits_of(voids).take(suit),
    }
    bases = (
        _matrix(situation, _SITUATION, _SITUATION_CAPS, len(hand)).T @ _SITUATION_STRIDES + _STARTS
    )
    entries = _matrix(card, _CARD, _CARD_CAPS, len(flat)).T @ _CARD_STRIDES
    entries += bases.take(deal, axis=0)
    sizes = count(legal)
    return Options(deal, bit, sizes.cumsum(dtype=np.intp) - sizes, entries.astype(np.intp))


def _over_suits(values: Array) -> Array:
    """Adds each deal's four small numbers with one multiplication."""
    sums: Array = values.view(np.uint32) * np.uint32(0x01010101) >> 24
    return sums


def _matrix(values: Mapping[str, Array | int], names: Iterable[str], caps: Array, n: int) -> Array:
    rows = np.empty((len(caps), n), np.uint8)
    for row, name in enumerate(names):
        rows[row] = values[name]
    return np.minimum(rows, caps, out=rows).astype(np.float32)
