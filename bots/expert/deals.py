"""Plays thousands of deals in lockstep, as NumPy arrays of bit masks.

A set of cards is one 64-bit word with 16 bits for each suit, so an array of sets can be read as an
array of suits at no cost. `arena.sdk.Position` plays by the same rules, one deal at a time; the
tests check that the two agree.
"""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt

from arena.sdk import DECK, Rules

Array = npt.NDArray[Any]
Sets = npt.NDArray[np.uint64]

BIT_OF = {card: 16 * (number // 13) + number % 13 for number, card in enumerate(DECK)}
BITS = np.array(list(BIT_OF.values()))
CARD_AT = {bit: card for card, bit in BIT_OF.items()}
ONE = np.uint64(1)
SUIT_AT = np.array([0x1FFF << (bit & 48) for bit in range(64)], np.uint64)
STEPS = {"hold": 0, "left": 1, "across": 2, "right": 3}
NOBODY, SEVERAL = 4, 5
_SEATS = np.arange(4)[:, None]
_PLACE_BITS = np.array([1, 2, 4, 8], np.uint8)
_HOLDER = np.full(16, SEVERAL, np.uint8)
_HOLDER[[1, 2, 4, 8, 0]] = 0, 1, 2, 3, NOBODY


def set_of(cards: Iterable[str]) -> np.uint64:
    return np.uint64(sum(1 << BIT_OF[card] for card in cards))


CLUBS, DIAMONDS, HEARTS, SPADES = SUIT_AT[::16]
ALL = set_of(DECK)
QUEEN, JACK, TWO_OF_CLUBS = set_of(["QS"]), set_of(["JD"]), set_of(["2C"])
POINTS = HEARTS | QUEEN


def suits_of(sets: Sets) -> Array:
    """Return four 13-bit holdings for each set, in one flat array."""
    return sets.astype("<u8", copy=False).view("<u2")


def points_in(sets: Sets) -> Array:
    points: Array = np.bitwise_count(sets & HEARTS) + 13 * np.bitwise_count(sets & QUEEN)
    return points


def _or_else(cards: Sets, fallback: Sets) -> Sets:
    chosen: Sets = cards | fallback * (cards == 0)
    return chosen


class Deals:
    """A batch of deals. In each array with four rows, row 0 is the trick's leader."""

    def __init__(self, hands: Sets, bold: Array, rules: Rules) -> None:
        """Start from `hands`, by seat and after the pass. A `bold` seat means to shoot the moon."""
        size = hands.shape[1]
        self.rules = rules
        self.move = 0
        self.hands, self.bold = hands, bold
        self.taken = np.zeros((4, size), np.uint64)
        self.voids = np.zeros((4, size), np.uint64)
        """The lowest bit of each suit that the player has failed to follow."""
        self.aggression = np.zeros((4, size), np.int8)
        """A count that rises as a player leads high and discards low, as a shooter does."""
        self.queen_sent = np.zeros((4, size), np.uint8)
        """The offset of the seat to which the player passed the queen, or 0."""
        self.ignores_moon = np.zeros((4, size), bool)
        """True for a player that does not defend against a moon shot."""
        self.leader = np.zeros(size, np.intp)
        self.unplayed = np.full(size, ALL)
        self.table = self.led = self.top = np.zeros(size, np.uint64)
        self.winning = np.zeros(size, np.intp)
        self.points_out = np.zeros(size, np.uint8)
        self.holder = np.full(size, NOBODY, np.uint8)
        """The row of the player that has taken all the points so far, or NOBODY, or SEVERAL."""
        self._rotate((hands & TWO_OF_CLUBS).argmax(axis=0))

    @classmethod
    def after_pass(
        cls, dealt: Sets, passes: Sets, direction: str, bold: Array, rules: Rules
    ) -> "Deals":
        deals = cls(dealt & ~passes | np.roll(passes, STEPS[direction], axis=0), bold, rules)
        sent = np.uint8(STEPS[direction]) * (passes & QUEEN != 0)
        deals.queen_sent = np.take_along_axis(sent, (_SEATS + deals.leader) & 3, axis=0)
        return deals

    @property
    def turn(self) -> Array:
        return (self.leader + self.move) & 3

    def legal(self) -> Sets:
        hand, rules = self.hands[self.move & 3], self.rules
        if self.move == 0:
            return _or_else(hand & (CLUBS if rules.lead_any_club else TWO_OF_CLUBS), hand)
        if self.move < 4:
            barred = {"none": POINTS, "queen": HEARTS, "any": ~ALL}[rules.first_trick_points]
            return _or_else(hand & self.led, _or_else(hand & ~barred, hand))
        if self.move & 3:
            return _or_else(hand & self.led, hand)
        breakers = POINTS if rules.queen_breaks_hearts else HEARTS
        closed = (self.unplayed & breakers == breakers) & rules.must_break_hearts
        closed = closed & (hand & ~(HEARTS if rules.queen_must_lead else POINTS) != 0)
        legal: Sets = hand & ~(HEARTS * closed)
        return legal

    def distinct(self) -> Sets:
        """Return the legal cards, but only the lowest of any that are equivalent."""
        legal = self.legal()
        plain = legal & ~QUEEN
        # The addition carries each card's bit past the played cards, to the next card in play.
        cards: Sets = legal & ~(plain & (plain << ONE) + (ALL ^ (self.unplayed | self.table)))
        return cards

    def play(self, cards: Sets) -> None:
        """Play one card in each deal."""
        place = self.move & 3
        self.hands[place] ^= cards
        self.unplayed = self.unplayed ^ cards
        self.table = self.table | cards
        bits = np.bitwise_count(cards - ONE)
        height = (bits & 15).view(np.int8) - 6
        if place == 0:
            self.led, self.top = SUIT_AT.take(bits), cards
            self.aggression[0] += height * (self.move > 0)
        else:
            following = cards & self.led
            self.aggression[place] -= height * (following == 0)
            self.voids[place] |= (self.led & ~(self.led << ONE)) * (following == 0)
            self.winning = np.maximum(self.winning, place * (following > self.top))
            self.top = np.maximum(self.top, following)
        self.move += 1
        if place == 3:
            self._rotate(self.winning)
            self.taken[0] |= self.table
            points = points_in(self.taken)
            self.points_out = points.sum(axis=0, dtype=np.uint8)
            self.holder = _HOLDER.take(_PLACE_BITS @ (points != 0))
            self.table = self.led = self.top = np.zeros_like(cards)
            self.winning = np.zeros_like(self.winning)

    def select(self, columns: Array) -> "Deals":
        """Return copies of some of the deals."""
        clone = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(clone, name, value.take(columns, axis=-1))
        return clone

    def with_hands(self, hands: Sets, bold: Array) -> "Deals":
        """Return one deal as the current player would see it with each hand. It can't be played."""
        clone = copy.copy(self)
        clone.hands = np.tile(hands & self.unplayed, (4, 1))
        clone.bold = np.tile(bold, (4, 1))
        return clone

    def by_seat(self, rows: Array) -> Array:
        return np.take_along_axis(rows, (_SEATS - self.leader) & 3, axis=0)

    def result(self) -> tuple[Array, Array]:
        """Return, by seat, what the finished deals add to the totals, and who shot the moon."""
        rules = self.rules
        taken = self.by_seat(self.taken)
        points = points_in(taken).astype(np.int64)
        shot = points == 26
        own, others = {"add": (0, 26), "subtract": (-26, 0), "off": (26, 0)}[rules.moon]
        plain = points + rules.no_tricks * (taken == 0)
        points = np.where(shot.any(axis=0), np.where(shot, own, others), plain)
        return points + rules.jack_of_diamonds * (taken & JACK != 0), shot

    def _rotate(self, places: Array) -> None:
        size = len(places)
        source = ((_SEATS + places) & 3) * size + np.arange(size)
        for name in ("hands", "taken", "voids", "bold", "aggression", "queen_sent", "ignores_moon"):
            setattr(self, name, getattr(self, name).take(source))
        self.leader = (self.leader + places) & 3
