"""Let a bot simulate the rest of a deal from a guess at the hidden cards."""

from collections.abc import Iterable, Sequence
from typing import Any

from arena.hearts.cards import ALL_CARDS, NAMES, NUMBERS, mask_of_names, names_of
from arena.hearts.deal import Deal
from arena.hearts.deal_rules import exchange
from arena.hearts.rules import PASS_STEPS, Rules
from arena.sdk.bot import Bot
from arena.sdk.cards import rank
from arena.sdk.views import PassView, PlayView, Trick


class Position:
    """A deal with all cards known, for lookahead. It uses the referee's own rules.

    `hands` is a guess, by seat, at the cards that each player holds now. From a `PassView`, the
    view's seat passes first, and then the others clockwise.
    """

    passing: bool
    """True while the seat on turn is to `pass_cards`, and False once it is to `play`."""

    def __init__(self, view: PassView, hands: Sequence[Iterable[str]], rules: Rules) -> None:
        played = view.played if isinstance(view, PlayView) else []
        masks = [mask_of_names(hand) for hand in hands]
        for seat, card in played:
            masks[seat] |= 1 << NUMBERS[card]
        if [mask.bit_count() for mask in masks] != [13] * 4 or sum(masks) != ALL_CARDS:
            raise ValueError("hands must share out the unplayed cards, as many as each seat holds")
        self._start, self._full_hands = view, masks
        self._passes: Sequence[int] = (0, 0, 0, 0)
        self._deal = deal = Deal(masks, rules)
        self.passing = not isinstance(view, PlayView) and view.direction != "hold"
        if isinstance(view, PlayView):
            # Under lead_any_club a guess may put 2C with someone other than the first leader.
            deal.turn = deal.leader = played[0][0] if played else view.leader
        elif self.passing:
            deal.turn = view.seat
        self._first_leader = deal.leader
        for _, card in played:
            deal.play(NUMBERS[card])

    @property
    def turn(self) -> int:
        return self._deal.turn

    @property
    def over(self) -> bool:
        return len(self._deal.plays) == 52

    @property
    def hands(self) -> list[list[str]]:
        """The cards that each seat holds. The passes change hands when all four are made."""
        return [names_of(hand) for hand in self._deal.hands]

    @property
    def legal(self) -> list[str]:
        """The cards that the seat on turn may play, or choose its pass from."""
        return names_of(self._deal.hands[self.turn] if self.passing else self._deal.legal())

    @property
    def trick(self) -> list[str]:
        return [NAMES[card] for card in self._deal.plays[4 * len(self._deal.winners) :]]

    @property
    def tricks(self) -> list[Trick]:
        """The finished tricks."""
        names, winners = [NAMES[card] for card in self._deal.plays], self._deal.winners
        leaders = self._first_leader, *winners
        return [Trick(leaders[n], names[4 * n : 4 * n + 4], won) for n, won in enumerate(winners)]

    @property
    def points(self) -> list[int]:
        """The points taken so far, by seat. Once over, the deal's score, including moon shots."""
        return self._deal.result()[0] if self.over else self._deal.points.copy()

    def view(self) -> PassView:
        """Return what the referee would show the seat on turn: a PlayView, except in the pass."""
        if self.over:
            raise ValueError("the deal is over, so no seat is on turn")
        deal, start, seat = self._deal, self._start, self.turn
        message: dict[str, Any] = {
            "type": "pass" if self.passing else "play",
            "seat": seat,
            "deal": start.deal,
            "direction": start.direction,
            "hand": names_of(deal.hands[seat]),
            "totals": [*start.totals],
        }
        if self.passing:
            return PassView(message)
        return PlayView(
            message
            | {
                "legal": self.legal,
                "leader": deal.leader,
                "trick": self.trick,
                "tricks": [{"leader": a, "cards": b, "winner": c} for a, b, c in self.tricks],
                "passed": self._received_by((seat + PASS_STEPS[start.direction]) % 4),
                "received": self._received_by(seat),
                "hearts_broken": deal.broken,
                "points": deal.points.copy(),
            }
        )

    def pass_cards(self, cards: Iterable[str]) -> None:
        """Make the pass of the seat on turn."""
        if not self.passing:
            raise ValueError("no pass is due")
        chosen, deal = cards.split() if isinstance(cards, str) else [*cards], self._deal
        if len(chosen) != 3 or len({*chosen} & {*self.legal}) != 3:
            raise ValueError(f"a pass is three cards of the seat's hand, not {chosen}")
        passes = [*self._passes]
        passes[deal.turn] = mask_of_names(chosen)
        self._passes = passes
        deal.turn = (deal.turn + 1) % 4
        if all(passes):
            hands = exchange(deal.hands, passes, PASS_STEPS[self._start.direction])
            self._deal = Deal(hands, deal.rules)
            self.passing, self._first_leader = False, self._deal.leader

    def play(self, card: str) -> None:
        """Play a card for the seat on turn."""
        if self.passing:
            raise ValueError(f"{card} can't be played yet: seat {self.turn} is to pass_cards")
        number = NUMBERS[card]
        if not self._deal.legal() >> number & 1:
            raise ValueError(f"{card} can't be played: {self._deal.why_illegal(number)}")
        self._deal.play(number)

    def move_by(self, bot: Bot) -> None:
        """Let a bot pass or play for the seat on turn. As in a game, a forced card is not asked."""
        view = self.view()
        if not isinstance(view, PlayView):
            self.pass_cards(bot.pass_cards(view))
        else:
            self.play(bot.play(view) if len(view.legal) > 1 else view.legal[0])

    def copy(self) -> "Position":
        clone = Position.__new__(Position)
        vars(clone).update(vars(self), _deal=self._deal.copy())
        return clone

    def _received_by(self, seat: int) -> list[str]:
        """Return the cards that a seat received. If nothing tells, take its three highest."""
        start, step = self._start, PASS_STEPS[self._start.direction]
        if not (step and isinstance(start, PlayView)):
            return names_of(self._passes[seat - step])
        if seat == start.seat:
            return [*start.received]
        if seat == (start.seat + step) % 4:
            return [*start.passed]
        return names_of(mask_of_names(sorted(names_of(self._full_hands[seat]), key=rank)[-3:]))
