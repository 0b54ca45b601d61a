"""Run one game a decision at a time: whose turn it is, what they see, and what a choice does.

- A view is built from the seat's own cards and public information, never by hiding parts of the
  whole state.
- Every choice is checked before it changes anything.
- A forced card is played automatically, so the seat in `turn` always has a choice to make.
"""

from collections.abc import Callable, Sequence

from arena.common.faults import Forfeit
from arena.hearts.cards import NAMES, SUIT_NAMES, mask_of, names_of
from arena.hearts.deal import Deal
from arena.hearts.deal_rules import exchange, is_game_over
from arena.hearts.player import Message
from arena.hearts.record import PASSING, DealRecord
from arena.hearts.rules import PASS_STEPS, Rules


class Game:
    turn: int
    view: Message
    """The request for the current seat. It is updated in place as the game advances."""
    passing: bool
    """True if that seat is to `pass_cards`, and False if it is to `play` a card."""

    def __init__(self, rules: Rules, hands_for: Callable[[int], Sequence[int]]) -> None:
        """Start a game in which `hands_for(n)` gives the hands of deal n, counted from 1."""
        self.rules = rules
        self.over = False
        self.number = 0
        """The number of the current deal, or of the last one once the game is over."""
        self.totals = [0, 0, 0, 0]
        self.deals: list[DealRecord] = []
        self.pending_messages: list[Message] = []
        """The messages waiting to be sent to every seat. The sender clears the list."""
        self._hands_for = hands_for
        self._target_reached = False
        self._legal = 0
        self._tricks: list[Message] = []
        self._trick: list[str] = []
        self._begin_deal()

    @property
    def move(self) -> int:
        return PASSING if self.passing else len(self._deal.plays)

    def pass_cards(self, cards: Sequence[int]) -> None:
        """Apply the current seat's pass. An illegal pass raises Forfeit and changes nothing."""
        if not self.passing:
            raise ValueError("no pass is due")
        self._passes[self.turn] = check_pass(cards, self._dealt[self.turn])
        if self.turn < 3:
            self._ask_for_pass(self.turn + 1)
        else:
            self._begin_tricks()

    def play(self, card: int) -> None:
        """Play the current seat's card. An illegal card raises Forfeit and changes nothing."""
        if not self._legal >> card & 1:
            rule, shown = self.why_illegal(card), " ".join(names_of(self._legal))
            raise Forfeit.from_cause("barred_card", card=NAMES[card], rule=rule, legal=shown)
        deal, views, trick = self._deal, self._views, self._trick
        view = self.view
        while True:
            name, leader = NAMES[card], deal.leader
            trick.append(name)
            view["hand"].remove(name)
            if deal.play(card):
                self._tricks.append({"leader": leader, "cards": trick, "winner": deal.leader})
                trick = self._trick = []
                if len(self._tricks) == 13:
                    self._end_deal()
                    return
            view, legal = views[deal.turn], deal.legal()
            if legal.bit_count() > 1:
                break
            card = legal.bit_length() - 1
        self.turn, self.view, self._legal = deal.turn, view, legal
        if legal & deal.led:
            view["legal"] = SUIT_NAMES[legal]
        elif legal == deal.hands[deal.turn]:
            view["legal"] = view["hand"].copy()
        else:
            view["legal"] = names_of(legal)
        view["leader"] = deal.leader
        view["trick"] = trick
        view["hearts_broken"] = deal.broken

    def view_for(self, seat: int) -> Message:
        """Return any seat's view. Out of turn, and once the game is over, no card is legal."""
        if seat == self.turn and not self.over:
            return self.view
        if self.passing:
            return self.view | {"seat": seat, "hand": names_of(self._dealt[seat])}
        deal = self._deal
        table = {"leader": deal.leader, "trick": self._trick, "hearts_broken": deal.broken}
        return self._views[seat] | table | {"legal": [], "totals": self.totals}

    def why_illegal(self, card: int) -> str:
        """Return the rule that forbids the current seat to play this card."""
        if not self._legal:
            raise ValueError("no card is due")
        return self._deal.why_illegal(card)

    def _begin_deal(self) -> None:
        self.number += 1
        self._dealt = tuple(self._hands_for(self.number))
        self._direction = self.rules.direction(self.number)
        self._passes = [0, 0, 0, 0]
        if self._direction == "hold":
            self._begin_tricks()
        else:
            self._ask_for_pass(0)

    def _ask_for_pass(self, seat: int) -> None:
        self.turn, self.passing = seat, True
        self.view = {
            "type": "pass",
            "seat": seat,
            "deal": self.number,
            "direction": self._direction,
            "hand": names_of(self._dealt[seat]),
            "totals": self.totals,
        }

    def _begin_tricks(self) -> None:
        direction, passes = self._direction, self._passes
        deal = self._deal = Deal(exchange(self._dealt, passes, PASS_STEPS[direction]), self.rules)
        self.passing = False
        self._first_leader = deal.leader
        self._tricks = []
        passed = [names_of(cards) for cards in passes]
        # Reuse each seat's view for the whole deal: updating 5 fields is faster than building 14.
        self._views: list[Message] = [
            {
                "type": "play",
                "seat": seat,
                "deal": self.number,
                "direction": direction,
                "hand": names_of(deal.hands[seat]),
                "tricks": self._tricks,
                "passed": passed[seat],
                "received": passed[seat - PASS_STEPS[direction]].copy(),
                "points": deal.points,
                "totals": self.totals,
            }
            for seat in range(4)
        ]
        self.turn, self.view, legal = deal.turn, self._views[deal.turn], deal.legal()
        self._legal = legal
        if legal.bit_count() > 1:
            self.view["legal"], self.view["leader"] = names_of(legal), deal.leader
            self.view["trick"], self.view["hearts_broken"] = self._trick, False
        else:
            self.play(legal.bit_length() - 1)

    def _end_deal(self) -> None:
        deal, rules = self._deal, self.rules
        points, moon = deal.result()
        self._legal = 0
        self.totals = [total + added for total, added in zip(self.totals, points, strict=True)]
        self.pending_messages.append(
            {
                "type": "deal_end",
                "deal": self.number,
                "tricks": self._tricks,
                "points": points,
                "moon": moon,
                "totals": self.totals,
            }
        )
        self.deals.append(
            DealRecord(
                self._dealt,
                tuple(self._passes),
                bytes(deal.plays),
                self._first_leader,
                bytes(deal.winners),
                tuple(points),
                moon,
            )
        )
        self._target_reached = self._target_reached or max(self.totals) >= rules.target
        decided = is_game_over(self.totals, self._target_reached, rules.ties == "play_on")
        self.over = decided or self.number == rules.max_deals
        if not self.over:
            self._begin_deal()


def check_pass(cards: Sequence[int], hand: int) -> int:
    """Return a pass as a mask, or raise Forfeit if it is illegal."""
    chosen = mask_of(cards)
    if len(cards) == chosen.bit_count() == 3 and not chosen & ~hand:
        return chosen
    shown = " ".join(NAMES[card] for card in cards[:13]) or "nothing"
    legal = " ".join(names_of(hand))
    if len(cards) != 3:
        raise Forfeit.from_cause("pass_size", cards=shown, size=len(cards), legal=legal)
    if chosen.bit_count() != 3:
        raise Forfeit.from_cause("pass_repeats", cards=shown, legal=legal)
    missing = " or ".join(names_of(chosen & ~hand))
    raise Forfeit.from_cause("pass_not_held", cards=shown, lacking=missing, legal=legal)
