"""Let a bot simulate the rest of a deal from a guess at the hidden cards."""

from collections.abc import Iterable, Sequence

from arena.hearts.cards import NAMES, NUMBERS, mask_of, names_of
from arena.hearts.deal import Deal
from arena.hearts.rules import Rules, score_deal
from arena.sdk.views import PlayView


class Position:
    """A deal with all cards known, for lookahead. It uses the referee's own rules.

    `hands` is a guess, by seat, at the cards that each player holds now.
    """

    def __init__(self, view: PlayView, hands: Sequence[Iterable[str]], rules: Rules) -> None:
        played = [(seat, NUMBERS[card]) for seat, card in view.played]
        masks = [mask_of(NUMBERS[card] for card in hand) for hand in hands]
        for seat, card in played:
            masks[seat] |= 1 << card
        if [mask.bit_count() for mask in masks] != [13] * 4 or sum(masks) != (1 << 52) - 1:
            raise ValueError("hands must share out the unplayed cards, as many as each seat holds")
        self._deal = Deal(masks, rules)
        # Under lead_any_club a guess may put 2C with someone other than the first leader.
        self._deal.turn = self._deal.leader = played[0][0] if played else view.leader
        for _, card in played:
            self._deal.play(card)

    @property
    def turn(self) -> int:
        return self._deal.turn

    @property
    def over(self) -> bool:
        return len(self._deal.plays) == 52

    @property
    def legal(self) -> list[str]:
        return names_of(self._deal.legal())

    @property
    def trick(self) -> list[str]:
        return [NAMES[card] for card in self._deal.plays[4 * len(self._deal.winners) :]]

    @property
    def points(self) -> list[int]:
        """The points taken so far, by seat. Once over, the deal's score, including moon shots."""
        deal = self._deal
        return (
            score_deal(deal.taken, deal.points, deal.rules)[0] if self.over else deal.points.copy()
        )

    def play(self, card: str) -> None:
        number = NUMBERS[card]
        if not self._deal.legal() >> number & 1:
            raise ValueError(f"{card} can't be played: {self._deal.why_illegal(number)}")
        self._deal.play(number)

    def copy(self) -> "Position":
        clone = Position.__new__(Position)
        clone._deal = self._deal.copy()
        return clone
