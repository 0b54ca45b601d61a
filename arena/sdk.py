"""All that a Python bot imports. docs/sdk.md is the guide.

    from arena.sdk import Bot, rank, run

    class Low(Bot):
        def play(self, view):
            return min(view.legal, key=rank)

    run(Low)

Every bot process loads this module, so it keeps to the quickest parts of the standard library.
"""

import io
import json
import os
import random
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from arena.hearts import cards as _cards
from arena.hearts.deal import Deal
from arena.hearts.rules import Rules, settle

__all__ = [
    "DECK",
    "Bot",
    "PassView",
    "PlayView",
    "Position",
    "Rules",
    "Trick",
    "of_suit",
    "points",
    "rank",
    "run",
    "suit",
    "winning_card",
]

DECK: tuple[str, ...] = _cards.NAMES
_RANKS = {name: card % 13 + 2 for card, name in enumerate(DECK)}


def rank(card: str) -> int:
    """2 to 14: jack 11, queen 12, king 13, ace 14."""
    return _RANKS[card]


def suit(card: str) -> str:
    """`C`, `D`, `H` or `S`."""
    return card[1]


def points(card: str) -> int:
    """13 for the queen of spades, 1 for a heart, otherwise 0."""
    return 13 if card == "QS" else 1 if card[1] == "H" else 0


def of_suit(cards: Iterable[str], suit: str) -> list[str]:
    """The cards of one suit, in the order given."""
    # Before Python 3.12, a comprehension takes far longer over so few cards.
    found = []
    for card in cards:
        if card[1] == suit:
            found.append(card)
    return found


def winning_card(trick: Sequence[str]) -> str:
    """The card that takes a trick, or that is winning it so far."""
    if len(trick) == 0:
        raise ValueError("no card is winning an empty trick")
    best = trick[0]
    for card in trick:
        if _RANKS[card] > _RANKS[best] and card[1] == best[1]:
            best = card
    return best


class Trick(NamedTuple):
    """A finished trick. `cards` are in the order played, starting with the leader's."""

    leader: int
    cards: list[str]
    winner: int


class PassView:
    """What a seat knows when it passes. `totals` go by seat."""

    seat: int
    deal: int
    direction: str
    hand: list[str]
    totals: list[int]
    time_left_ms: int | None = None
    bank_left_ms: int | None = None

    def __init__(self, message: dict[str, Any]) -> None:
        self.__dict__ = message

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.__dict__})"


class PlayView(PassView):
    """What a seat knows when it plays. `points` are those taken so far in this deal, by seat."""

    legal: list[str]
    leader: int
    trick: list[str]
    passed: list[str]
    received: list[str]
    hearts_broken: bool
    points: list[int]

    # These are worked out at each use and never kept, since a bot may change what it is given.

    @property
    def tricks(self) -> list[Trick]:
        """The finished tricks of this deal."""
        # Calling Trick would take twice as long.
        new, tricks = tuple.__new__, self.__dict__["tricks"]
        return [new(Trick, (t["leader"], t["cards"], t["winner"])) for t in tricks]

    @property
    def played(self) -> list[tuple[int, str]]:
        """Every card played in this deal with its seat, in order, the open trick included."""
        played = []
        for trick in self._with_open_trick():
            seat = trick["leader"]
            for card in trick["cards"]:
                played.append((seat % 4, card))
                seat += 1
        return played

    @property
    def unseen(self) -> list[str]:
        """The cards that the other three still hold."""
        seen = [*self.hand, *self.trick]
        for trick in self.__dict__["tricks"]:
            seen += trick["cards"]
        left = _RANKS.copy()
        for card in seen:
            left.pop(card, None)
        return list(left)

    @property
    def voids(self) -> list[set[str]]:
        """By seat, the suits that it has failed to follow."""
        voids: list[set[str]] = [set(), set(), set(), set()]
        move, led = 0, ""
        for trick in self._with_open_trick():
            first = move
            for card in trick["cards"]:
                if move % 4 == 0:
                    led = card[1]
                elif card[1] != led:
                    voids[(trick["leader"] + move - first) % 4].add(led)
                move += 1
        return voids

    def _with_open_trick(self) -> list[dict[str, Any]]:
        return [*self.__dict__["tricks"], {"leader": self.leader, "cards": self.trick}]


class Position:
    """A deal with all cards known, to play ahead in. It uses the referee's own rules.

    `hands` is a guess, by seat, at the cards that each player holds now.
    """

    def __init__(self, view: PlayView, hands: Sequence[Iterable[str]], rules: Rules) -> None:
        played = [(seat, _cards.NUMBERS[card]) for seat, card in view.played]
        masks = [_cards.mask_of(_cards.NUMBERS[card] for card in hand) for hand in hands]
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
        return _cards.names_of(self._deal.legal())

    @property
    def trick(self) -> list[str]:
        return [DECK[card] for card in self._deal.plays[4 * len(self._deal.winners) :]]

    @property
    def points(self) -> list[int]:
        """By seat, the points taken so far; once over, what the deal adds, after any moon."""
        deal = self._deal
        return settle(deal.taken, deal.points, deal.rules)[0] if self.over else deal.points.copy()

    def play(self, card: str) -> None:
        number = _cards.NUMBERS[card]
        if not self._deal.legal() >> number & 1:
            raise ValueError(f"{card} can't be played: {self._deal.objection(number)}")
        self._deal.play(number)

    def copy(self) -> "Position":
        twin = Position.__new__(Position)
        twin._deal = self._deal.copy()
        return twin


class Bot:
    """Override `play`, and whichever of the other methods you need."""

    rules: Rules = Rules()
    options: dict[str, Any]
    limits: dict[str, Any]
    rng: random.Random
    """Seeded afresh for each game. So is the `random` module."""
    note: str = ""
    """Set it while choosing, and the replay shows it beside that move."""

    def setup(self) -> None:
        """Runs once, within the start-up limit, when `rules`, `options` and `limits` are known."""

    def game_start(self, seat: int) -> None:
        """A game begins."""

    def pass_cards(self, view: PassView) -> Iterable[str]:
        """Three cards of `view.hand`. The default is the three highest."""
        return sorted(view.hand, key=rank)[-3:]

    def play(self, view: PlayView) -> str:
        """One card of `view.legal`."""
        raise NotImplementedError("a bot needs a method play(self, view) that returns a card")

    def deal_end(self, message: dict[str, Any]) -> None:
        """A deal is over. The message has `deal`, `tricks`, `points`, `moon` and `totals`."""

    def game_end(self, message: dict[str, Any]) -> None:
        """A game is over. The message has `totals` and `places`."""


def run(bot: Bot | type[Bot]) -> None:
    """Plays for arena until it closes stdin. From here on, all that is printed goes to the log."""
    if sys.stdin.isatty():
        sys.exit("This is a Hearts bot. Try it with `arena check`, or `arena play`.")
    sys.stdout.flush()
    replies = os.dup(1)
    os.dup2(2, 1)
    # So that input() fails at once, and does not wait for arena's next message.
    requests, sys.stdin = sys.stdin.buffer, io.StringIO()
    player = bot() if isinstance(bot, type) else bot
    decode = json.JSONDecoder().raw_decode
    for line in requests:
        message = decode(line.decode())[0]
        if message["type"] == "play":
            request = message["id"]
            card = player.play(PlayView(message))
            if type(card) is str and card in _RANKS and not player.note:
                os.write(replies, b'{"id":%d,"card":"%b"}\n' % (request, card.encode()))
            else:
                _reply(replies, player, {"id": request, "card": card})
        else:
            if message["type"] == "game_start":
                random.seed(f"module {message['seed']}")
            fields = handle(player, message)
            if "id" in message:
                _reply(replies, player, {"id": message["id"], **fields})


def handle(bot: Bot, message: dict[str, Any]) -> dict[str, Any]:
    """For arena's own use: gives a bot any message but `play`, and returns its reply's fields."""
    kind = message["type"]
    if kind == "pass":
        cards = bot.pass_cards(PassView(message))
        return {"cards": list(cards) if isinstance(cards, Iterable) else cards}
    if kind == "deal_end":
        bot.deal_end(message)
    elif kind == "game_start":
        bot.rng.seed(message["seed"])
        bot.game_start(message["seat"])
    elif kind == "game_end":
        bot.game_end(message)
    elif kind == "hello":
        known = {key: value for key, value in message["rules"].items() if key in Rules._fields}
        rules = Rules(**known)
        bot.rules = rules._replace(passing=tuple(rules.passing))
        bot.options, bot.limits, bot.rng = message["options"], message["limits"], random.Random(0)
        bot.setup()
    return {}


def _reply(descriptor: int, bot: Bot, reply: dict[str, Any]) -> None:
    if bot.note:
        reply["note"] = str(bot.note)[:1000]
        bot.note = ""
    os.write(descriptor, json.dumps(reply, default=repr).encode() + b"\n")
