"""Plays one game between four players.

- A view is built from the seat's own cards and from what lies open, never by hiding parts of the
  whole state.
- Every choice is checked before it changes anything.
- A player that forfeits is replaced on the spot, so every game is played to its end.
"""

from collections.abc import Callable, Sequence

from arena.hearts.cards import NAMES, SUIT_NAMES, mask_of, names_of
from arena.hearts.deal import Deal
from arena.hearts.player import Forfeit, Message, Player, StandIn
from arena.hearts.record import (
    AFTER_GAME,
    BEFORE_GAME,
    PASSING,
    DealRecord,
    Fault,
    GameRecord,
    Note,
)
from arena.hearts.rules import PASS_STEPS, Rules, exchange, places, settle


def play_game(
    players: Sequence[Player],
    rules: Rules,
    hands_for: Callable[[int], Sequence[int]],
    seeds: Sequence[int],
) -> GameRecord:
    """`hands_for(n)` deals the nth deal, counted from 1. `seeds` are the players' own."""
    return _Game(players, rules).play(hands_for, seeds)


class _Game:
    def __init__(self, players: Sequence[Player], rules: Rules) -> None:
        self.players = list(players)
        self.rules = rules
        self.number = 1
        self.totals = [0, 0, 0, 0]
        self.faults: list[Fault] = []
        self.notes: list[Note] = []

    def play(self, hands_for: Callable[[int], Sequence[int]], seeds: Sequence[int]) -> GameRecord:
        for seat in range(4):
            try:
                self.players[seat].start({"type": "game_start", "seat": seat, "seed": seeds[seat]})
            except Forfeit as forfeit:
                self._replace(seat, BEFORE_GAME, forfeit)

        deals = []
        target_reached = False
        while True:
            deals.append(self._play_deal(hands_for(self.number)))
            target_reached = target_reached or max(self.totals) >= self.rules.target
            tied = self.rules.ties == "play_on" and self.totals.count(min(self.totals)) > 1
            if (target_reached and not tied) or self.number == self.rules.max_deals:
                break
            self.number += 1

        for seat in range(4):
            try:
                self.players[seat].finish()
            except Forfeit as forfeit:
                self._replace(seat, AFTER_GAME, forfeit)
        placed = places(self.totals, [fault.seat for fault in self.faults])
        self._tell_all({"type": "game_end", "totals": self.totals, "places": plain(placed)})
        return GameRecord(
            tuple(deals), tuple(self.totals), placed, tuple(self.faults), tuple(self.notes)
        )

    def _play_deal(self, hands: Sequence[int]) -> DealRecord:
        direction = self.rules.direction(self.number)
        passes = [
            self._take_pass(seat, hands[seat], direction) if direction != "hold" else 0
            for seat in range(4)
        ]
        deal = Deal(exchange(hands, passes, direction), self.rules)
        leader = deal.leader
        tricks = self._play_tricks(deal, direction, passes)
        points, moon = settle(deal.taken, deal.points, self.rules)
        self.totals = [total + added for total, added in zip(self.totals, points, strict=True)]
        self._tell_all(
            {
                "type": "deal_end",
                "deal": self.number,
                "tricks": tricks,
                "points": points,
                "moon": moon,
                "totals": self.totals,
            }
        )
        return DealRecord(
            tuple(hands),
            tuple(passes),
            bytes(deal.plays),
            leader,
            bytes(deal.winners),
            tuple(points),
            moon,
        )

    def _take_pass(self, seat: int, hand: int, direction: str) -> int:
        view = {
            "type": "pass",
            "seat": seat,
            "deal": self.number,
            "direction": direction,
            "hand": names_of(hand),
            "totals": self.totals,
        }
        try:
            cards, note = self.players[seat].choose_pass(view)
            check_pass(cards, hand)
        except Forfeit as forfeit:
            cards, note = self._replace(seat, PASSING, forfeit).choose_pass(view)
        if note:
            self.notes.append(Note(seat, self.number, PASSING, note))
        return mask_of(cards)

    def _play_tricks(self, deal: Deal, direction: str, passes: Sequence[int]) -> list[Message]:
        tricks: list[Message] = []
        trick: list[str] = []
        # One view a seat lasts the whole deal: refreshing five fields beats building fourteen.
        views: list[Message] = [
            {
                "type": "play",
                "seat": seat,
                "deal": self.number,
                "direction": direction,
                "hand": names_of(deal.hands[seat]),
                "tricks": tricks,
                "passed": names_of(passes[seat]),
                "received": names_of(passes[seat - PASS_STEPS[direction]]),
                "points": deal.points,
                "totals": self.totals,
            }
            for seat in range(4)
        ]
        for move in range(52):
            seat, leader, legal = deal.turn, deal.leader, deal.legal()
            view = views[seat]
            if legal & legal - 1:
                following = legal & deal.led
                view["legal"] = SUIT_NAMES[legal] if following else names_of(legal)
                view["leader"] = leader
                view["trick"] = trick
                view["hearts_broken"] = deal.broken
                try:
                    card, note = self.players[seat].choose_card(view)
                    if not legal >> card & 1:
                        raise _illegal_card(card, deal)
                except Forfeit as forfeit:
                    card, note = self._replace(seat, move, forfeit).choose_card(view)
                if note:
                    self.notes.append(Note(seat, self.number, move, note))
            else:
                card = legal.bit_length() - 1
            name = NAMES[card]
            trick.append(name)
            view["hand"].remove(name)
            if deal.play(card):
                tricks.append({"leader": leader, "cards": trick, "winner": deal.leader})
                trick = []
        return tricks

    def _tell_all(self, message: Message) -> None:
        for player in self.players:
            player.tell(message)

    def _replace(self, seat: int, move: int, forfeit: Forfeit) -> Player:
        self.faults.append(Fault(seat, forfeit.kind, self.number, move, forfeit.message))
        self.players[seat].dismiss(forfeit)
        self.players[seat] = StandIn()
        return self.players[seat]


def plain(placed: Sequence[float]) -> list[float]:
    """Places for JSON: 2 rather than 2.0, and 1.5 for a tie."""
    return [int(place) if place.is_integer() else place for place in placed]


def check_pass(cards: Sequence[int], hand: int) -> None:
    chosen = mask_of(cards)
    if len(cards) != 3:
        rule = f"a pass is exactly three cards, not {len(cards)}"
    elif chosen.bit_count() != 3:
        rule = "a pass is three different cards"
    elif chosen & ~hand:
        rule = f"the hand has no {' or '.join(names_of(chosen & ~hand))}"
    else:
        return
    shown = " ".join(NAMES[card] for card in cards[:13]) or "nothing"
    raise Forfeit("illegal", f"passed {shown}, but {rule}. Legal cards: {' '.join(names_of(hand))}")


def _illegal_card(card: int, deal: Deal) -> Forfeit:
    legal = " ".join(names_of(deal.legal()))
    return Forfeit(
        "illegal", f"played {NAMES[card]}, but {deal.objection(card)}. Legal cards: {legal}"
    )
