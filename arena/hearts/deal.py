"""Play the 13 tricks of one deal. This is the only place that knows which cards may be played."""

from collections.abc import Sequence

from arena.hearts.cards import (
    BITS,
    CLUBS,
    HEARTS,
    JACK_OF_DIAMONDS,
    POINT_CARDS,
    QUEEN_OF_SPADES,
    SUIT_MASKS,
    SUIT_WORDS,
    TWO_OF_CLUBS,
)
from arena.hearts.rules import Rules, breaking_cards

_SCORING_CARDS = POINT_CARDS | JACK_OF_DIAMONDS
_SUIT_OF = tuple(SUIT_MASKS[card // 13] for card in range(52))
_BARRED_ON_FIRST_TRICK = {"none": POINT_CARDS, "queen": HEARTS, "any": 0}


class Deal:
    """A deal in play, starting after the pass. The caller must check `legal` before `play`."""

    __slots__ = (
        "_breakers",
        "_table",
        "broken",
        "hands",
        "leader",
        "led",
        "plays",
        "points",
        "rules",
        "taken",
        "turn",
        "winners",
    )

    def __init__(self, hands: Sequence[int], rules: Rules) -> None:
        self.rules = rules
        self.hands = list(hands)
        self.turn = self.leader = next(seat for seat in range(4) if hands[seat] & TWO_OF_CLUBS)
        self.plays = bytearray()
        self.winners = bytearray()
        self.taken = [0, 0, 0, 0]
        self.points = [0, 0, 0, 0]
        self.broken = False
        self._breakers = breaking_cards(rules)
        self.led = 0
        self._table = 0

    def legal(self) -> int:
        """Return the current seat's legal cards. A rule that would forbid them all is ignored."""
        hand = self.hands[self.turn]
        if self.led:
            if self.winners:
                return hand & self.led or hand
            barred = _BARRED_ON_FIRST_TRICK[self.rules.first_trick_points]
            return hand & self.led or hand & ~barred or hand
        if not self.winners:
            return hand & CLUBS if self.rules.lead_any_club else TWO_OF_CLUBS
        if self.broken or not self.rules.must_break_hearts:
            return hand
        if hand & ~POINT_CARDS or self.rules.queen_must_lead:
            return hand & ~HEARTS or hand
        return hand

    def why_illegal(self, card: int) -> str:
        """Return the rule that makes this card illegal."""
        hand = self.hands[self.turn]
        if not hand >> card & 1:
            return "it is not in the hand"
        if hand & self.led:
            return f"{SUIT_WORDS[SUIT_MASKS.index(self.led)]} were led, and you must follow suit"
        if self.led:
            return "points may not be discarded on the first trick"
        if not self.winners:
            opening = "a club" if self.rules.lead_any_club else "2C"
            return f"the first trick must open with {opening}"
        return "a heart may not be led until hearts are broken"

    def play(self, card: int) -> bool:
        """Play a card for the current seat. Return True if that completes a trick."""
        bit = BITS[card]
        seat = self.turn
        self.hands[seat] ^= bit
        self.plays.append(card)
        self._table |= bit
        if bit & self._breakers:
            self.broken = True
        if not self.led:
            self.led = _SUIT_OF[card]
        self.turn = seat = (seat + 1) & 3
        if seat != self.leader:
            return False
        table = self._table
        best = (table & self.led).bit_length() - 1
        self.turn = self.leader = winner = (seat + self.plays.rindex(best)) & 3
        self.winners.append(winner)
        self.taken[winner] |= table
        if table & _SCORING_CARDS:
            self.points[winner] += (
                (table & HEARTS).bit_count()
                + (13 if table & QUEEN_OF_SPADES else 0)
                + (self.rules.jack_of_diamonds if table & JACK_OF_DIAMONDS else 0)
            )
        self.led = self._table = 0
        return True

    def copy(self) -> "Deal":
        clone = Deal.__new__(Deal)
        for name in Deal.__slots__:
            value = getattr(self, name)
            setattr(clone, name, value.copy() if isinstance(value, list | bytearray) else value)
        return clone
