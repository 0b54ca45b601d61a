"""Chooses every seat's cards in a playout: a network scores each from what its player can see.

The policy reconsiders moon shots, its own and others', at every turn. A `bold` seat just values a
moon above its points, so it tries with weaker hands and gives up later.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import suit_features
from deals import (
    ALL,
    HEARTS,
    NOBODY,
    ONE,
    QUEEN,
    SEVERAL,
    SPADES,
    STEPS,
    Array,
    Deals,
    Sets,
    suits_of,
)
from net import Net, odds_of

_count = np.bitwise_count
_LOW_SPADES, _HIGH_SPADES = SPADES & (QUEEN - ONE), SPADES & ~(QUEEN | QUEEN - ONE)
# By bit: minor suit, heart, low spade, the queen, high spade.
_KIND_AT = np.array([0] * 32 + [1] * 16 + [2] * 10 + [3] + [4] * 5, np.uint8)
_KINDS = np.arange(1, 5, dtype=np.uint8)[:, None]
_HANDS_AT_ONCE = 500
_MIXERS, _HALF = np.random.PCG64(0).random_raw(64) | ONE, np.uint64(32)
_TURN_FLAGS, _TURN_COUNTS, _PASS_FLAGS = 22, 8, 7


class Turn(NamedTuple):
    """What the current players know besides their hands. It is all zero for a pass."""

    flags: Sequence[Array | bool]
    counts: Sequence[Array | int]
    ducks: Sets
    winners: Sets
    voids: Sequence[Sets]
    """The voids of those still to play, of all the others, and of the holder of all points."""


class Options(NamedTuple):
    """The legal cards of many deals, concatenated deal by deal, with their features."""

    legal: Sets
    choosing: Array
    """The deals that have more than one legal card. `deal` and `first` refer to these only."""
    deal: Array
    bit: Array
    first: Array
    """The index of each deal's first card."""
    situations: Array
    cards: Array

    def scores(self, net: Net) -> Array:
        context = net.last("mind", net.first("situation", self.situations))
        cards = net.first("card", self.cards, context.take(self.deal, axis=0))
        return net.last("score", net.hidden("judgement", cards)).ravel()

    def chances(self, net: Net) -> Array:
        """Return, by deal and bit, the chance that the policy plays that card, if it is legal."""
        scores, chances = self.scores(net), np.ones((len(self.legal), 64))
        odds = odds_of(np.maximum.reduceat(scores, self.first).take(self.deal) - scores)
        sums = np.bincount(self.deal, odds)
        chances[self.choosing.take(self.deal), self.bit] = odds / sums.take(self.deal)
        return chances

    def best(self, scores: Array) -> Sets:
        keys = np.maximum.reduceat(scores.astype(np.int32) * 64 + self.bit, self.first)
        cards = self.legal.copy()
        cards[self.choosing] = ONE << (keys & 63).astype(np.uint64)
        return cards


class Observation(NamedTuple):
    """All that the policy knows, with a column for each deal."""

    sets: Sets
    """The legal cards, the hand, the others' cards, and those of a `Turn`."""
    known: Array

    @classmethod
    def joined(cls, parts: Sequence["Observation"]) -> "Observation":
        return cls(*(np.concatenate(rows, axis=1) for rows in zip(*parts, strict=True)))

    def options(self) -> Options:
        return _options(self.sets, self.known)

    def deduplicate(self) -> tuple["Observation", Array]:
        """Drop duplicate columns (about a third). Also return each deal's new column index."""
        size = self.sets.shape[1]
        hashes = np.einsum("i,ij", _MIXERS[: len(self.sets)], self.sets ^ self.sets >> _HALF)
        hashes += np.einsum("i,ij", _MIXERS[-len(self.known) :], self.known)
        # Put the column index in each hash's low bits, since sort is far faster than argsort.
        low = np.uint64((1 << size.bit_length()) - 1)
        keys = np.sort(hashes & ~low | np.arange(size, dtype=np.uint64))
        order = (keys & low).astype(np.intp)
        # Compare the legal cards too, so that a hash collision still yields a legal card.
        legal, is_first = self.sets[0].take(order), np.ones(size, bool)
        is_first[1:] = (keys[1:] ^ keys[:-1] > low) | (legal[1:] != legal[:-1])
        kept, inverse = order[is_first], np.empty(size, np.intp)
        inverse[order] = is_first.cumsum() - 1
        return Observation(self.sets.take(kept, axis=1), self.known.take(kept, axis=1)), inverse

    def best_cards(self, net: Net) -> Sets:
        seen, inverse = self.deduplicate()
        options = seen.options()
        return options.best(options.scores(net)).take(inverse)


def to_play(deals: Deals, legal: Sets) -> Observation:
    place, trick = deals.move & 3, deals.move // 4
    hand, size = deals.hands[place], len(deals.leader)
    columns = np.arange(size)
    holder = deals.holder if deals.rules.moon != "off" else np.full_like(deals.holder, SEVERAL)
    mine, nobody = holder == place, holder == NOBODY
    threat = (holder < NOBODY) & ~(mine | deals.ignores_moon[place])
    ducks = hand & deals.led & (deals.top - ONE)
    winners = hand & deals.led & ~ducks
    sent = deals.queen_sent[place] * (deals.unplayed & QUEEN != 0)
    others = [(place + step) & 3 for step in (1, 2, 3)]
    aggression = np.minimum(np.maximum(deals.aggression, 0), 32) >> 2
    at_holder = (holder & 3) * np.intp(size) + columns
    flags: list[Array | bool] = [
        *(place == each for each in range(4)),
        trick == 0,
        (hand & deals.led == 0) & (place > 0),
        ducks != 0,
        winners != 0,
        deals.table & QUEEN != 0,
        deals.unplayed & HEARTS == HEARTS,
        (sent > 0) & (sent + place < 4),
        sent + place > 3,
        nobody,
        mine,
        deals.bold[place] & (nobody | mine),
        threat,
        threat & (holder > place),
        threat & (holder == deals.winning) & (place > 0),
        threat & (deals.points_out > 12),
        deals.table & HEARTS != 0,
        deals.led == HEARTS,
        deals.led == SPADES,
    ]
    counts: list[Array | int] = [
        trick,
        2 * _count(deals.table & HEARTS),
        (threat | mine) * deals.points_out >> 1,
        threat * aggression.take(at_holder),
        nobody * aggression[others].max(axis=0),
        (nobody | threat) * aggression.take(deals.winning * size + columns) * (place > 0),
        _count(deals.unplayed & ~hand & deals.led & ~(deals.top - ONE)),
        _count(deals.unplayed & ~hand & deals.led & (deals.top - ONE)),
    ]
    voids = [
        deals.voids[place + 1 :].sum(axis=0, dtype=np.uint64),
        deals.voids[others].sum(axis=0, dtype=np.uint64),
        threat * deals.voids.take(at_holder),
    ]
    turn = Turn(flags, counts, ducks, winners, voids)
    return _observation(legal, hand, deals.unplayed ^ hand, turn, [False] * _PASS_FLAGS)


def to_pass(dealt: Sets, passed: Sets, bold: Array, direction: str) -> Observation:
    """Return the observation for a pass's next card. All deals must be at the same step."""
    hand, none = dealt ^ passed, np.zeros_like(dealt)
    turn = Turn([False] * _TURN_FLAGS, [0] * _TURN_COUNTS, none, none, [none] * 3)
    picked, step = int(_count(passed[0])), STEPS[direction]
    passing = [picked == 0, picked == 1, picked == 2, step == 1, step == 3]
    return _observation(hand, hand, ALL ^ hand, turn, [*passing, bold, passed & QUEEN != 0])


def passes(dealt: Sets, bold: Array, direction: str, net: Net) -> Sets:
    """Return each hand's favourite pass, in batches, since a hand's features take much memory."""
    passed = np.zeros_like(dealt)
    for start in range(0, len(dealt), _HANDS_AT_ONCE):
        part = slice(start, start + _HANDS_AT_ONCE)
        for _ in range(3):
            seen = to_pass(dealt[part], passed[part], bold[part], direction)
            passed[part] |= seen.best_cards(net)
    return passed


def _observation(
    legal: Sets, hand: Sets, others: Sets, turn: Turn, passing: Sequence[Array | bool]
) -> Observation:
    flags = [*turn.flags, *passing, hand & QUEEN != 0, others & QUEEN != 0]
    spades = [
        _count(cards & part) for cards in (hand, others) for part in (_LOW_SPADES, _HIGH_SPADES)
    ]
    sets = np.empty((8, len(legal)), np.uint64)
    for row, cards in enumerate([legal, hand, others, turn.ducks, turn.winners, *turn.voids]):
        sets[row] = cards
    return Observation(sets, _quarters(flags, [*turn.counts, *spades], len(legal)))


def _options(sets: Sets, known: Array) -> Options:
    legal = sets[0]
    choosing = np.flatnonzero(legal & (legal - ONE))
    known = known.take(choosing, axis=1)
    by_suit = suits_of(sets.take(choosing, axis=1))
    suits = suit_features.features_of(by_suit[1], by_suit[2])
    situations = _joined(suits.reshape(len(choosing), 4 * suit_features.WIDTH), known=known)

    flat = np.unpackbits(by_suit[0].view(np.uint8), bitorder="little").view(bool).nonzero()[0]
    suit, bit = flat >> 4, flat.astype(np.uint8) & 63
    own, out, ducks, winners, *voids = by_suit[1:].take(suit, axis=1)
    itself = np.uint16(1) << (bit & 15)
    below = itself - 1
    under, over = _count(out & below), _count(out & ~below)
    flags = [
        *(_KIND_AT.take(bit) == _KINDS),
        under == 0,
        under < 3,
        over == 0,
        winners & itself != 0,
        ducks & itself != 0,
        (own & ~below == itself) | (ducks & ~below == itself),
        own & below == 0,
        voids[0] != 0,
        voids[2] != 0,
    ]
    counts = [under, over, _count(own & below), (bit & 15) >> 1, 2 * voids[0], 2 * voids[1]]
    cards = _joined(
        suits.take(suit, axis=0),
        suit_features.features_of(own ^ itself, out),
        known=_quarters(flags, counts, len(flat)),
    )
    sizes = _count(legal.take(choosing))
    first = sizes.cumsum(dtype=np.intp) - sizes
    return Options(legal, choosing, flat >> 6, bit, first, situations, cards)


def _quarters(flags: Sequence[Array | bool], counts: Sequence[Array | int], size: int) -> Array:
    """Return a row for each feature, in quarters: a flag that is set counts as four."""
    rows = np.empty((len(flags) + len(counts), size), np.uint8)
    for row, values in enumerate([*flags, *counts]):
        rows[row] = values
    rows[: len(flags)] *= 4
    return rows


def _joined(*blocks: Array, known: Array) -> Array:
    joined: Array = np.concatenate([*blocks, (known * np.float32(0.25)).T], axis=1)
    return joined
