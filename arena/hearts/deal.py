"""Keep the state of one deal's 13 tricks, by the rules of deal_rules.py."""

from collections.abc import Sequence

from arena.hearts.cards import BITS, JACK_OF_DIAMONDS, POINT_CARDS, SUIT_MASKS, SUIT_WORDS
from arena.hearts.deal_rules import (
    deal_score,
    first_leader,
    legal_cards,
    moon_shooter,
    points_in,
    trick_winner,
)
from arena.hearts.rules import Rules

_SCORING_CARDS = POINT_CARDS | JACK_OF_DIAMONDS
_SUIT_OF = tuple(SUIT_MASKS[card // 13] for card in range(52))


class Deal:
    """A deal in play, starting after the pass. The caller must check `legal` before `play`."""

    __slots__ = (
        "_breakers",
        "_deal_rules",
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
        self.turn = self.leader = first_leader(hands)
        self.plays = bytearray()
        self.winners = bytearray()
        self.taken = [0, 0, 0, 0]
        self.points = [0, 0, 0, 0]
        self.broken = False
        self._deal_rules = rules.for_deal()
        self._breakers = self._deal_rules.breaking_cards
        self.led = 0
        self._table = 0

    def legal(self) -> int:
        """Return the current seat's legal cards."""
        hand = self.hands[self.turn]
        return legal_cards(hand, self.led, not self.winners, self.broken, self._deal_rules)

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
        best = trick_winner(table, self.led)
        self.turn = self.leader = winner = (seat + self.plays.rindex(best)) & 3
        self.winners.append(winner)
        self.taken[winner] |= table
        if table & _SCORING_CARDS:
            self.points[winner] += points_in(table, self._deal_rules)
        self.led = self._table = 0
        return True

    def result(self) -> tuple[list[int], int | None]:
        """Return what the finished deal adds to each total, and the seat that shot the moon."""
        shooter = moon_shooter(self.taken)
        return [*deal_score(self.taken, self._deal_rules)], None if shooter < 0 else shooter

    def copy(self) -> "Deal":
        clone = Deal.__new__(Deal)
        for name in Deal.__slots__:
            value = getattr(self, name)
            setattr(clone, name, value.copy() if isinstance(value, list | bytearray) else value)
        return clone
