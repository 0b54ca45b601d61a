"""Turns the snapshots that requests are into the events that many Hearts bots are written for."""

import functools
from collections.abc import Callable
from typing import Any

from arena.hearts.cards import NUMBERS
from arena.sdk.bot import Bot
from arena.sdk.views import PassView, PlayView, Trick

_Message = dict[str, Any]


class EventBot(Bot):
    """A Bot that is told each step of a deal, in order and once, forced plays included.

    All that has happened is told just before `pass_cards`, `play` or `deal_end` is called.
    """

    def deal_start(self, view: PassView) -> None:
        """A deal begins, with or without a pass. `view.hand` is as it was dealt."""

    def cards_received(self, received: list[str], passed: list[str]) -> None:
        """The pass is over. A deal with no pass has no such event."""

    def card_played(self, seat: int, card: str) -> None:
        """Any seat has played a card, this one too."""

    def trick_taken(self, trick: Trick) -> None:
        """It follows the trick's fourth card."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        # The methods themselves do the telling, so a test that calls `play` gets the events too.
        super().__init_subclass__(**keywords)
        for name, tell in _TELLING.items():
            method = next(vars(kind)[name] for kind in cls.__mro__ if name in vars(kind))
            if not hasattr(method, "tells_events"):
                setattr(cls, name, _after(tell, method))


class _Narrator:
    """What one bot has been told of the deal in hand."""

    _deal: object
    """What tells it from any other deal, or None between deals."""
    _received: list[str]
    _plays: list[tuple[int, str]]

    def __init__(self) -> None:
        self.busy = False
        self._forget()

    def game_start(self, bot: EventBot, seat: int) -> None:
        self._forget()

    def request(self, bot: EventBot, view: PassView) -> None:
        message = vars(view)
        plays = _plays(message)
        own = [card for seat, card in plays if seat == view.seat]
        passed, received = message.get("passed", []), message.get("received", [])
        dealt = sorted({*view.hand, *own, *passed}.difference(received), key=NUMBERS.__getitem__)
        deal = view.seat, view.deal, view.direction, dealt
        goes_on = plays[: len(self._plays)] == self._plays and self._received in ([], received)
        if deal != self._deal or not goes_on:
            self._forget()
            self._deal = deal
            facts = {"seat": view.seat, "deal": view.deal, "direction": view.direction}
            bot.deal_start(
                PassView({"type": "pass", **facts, "hand": [*dealt], "totals": [*view.totals]})
            )
        if received and not self._received:
            self._received = [*received]
            bot.cards_received([*received], [*passed])
        self._tell(bot, plays, message.get("tricks", []))

    def deal_end(self, bot: EventBot, message: _Message) -> None:
        # Its longest suit gives every seat a choice in every deal, so this one has been begun.
        if self._deal:
            self._tell(bot, _plays(message), message["tricks"])
        self._forget()

    def _forget(self) -> None:
        self._deal, self._received, self._plays = None, [], []

    def _tell(self, bot: EventBot, plays: list[tuple[int, str]], tricks: list[_Message]) -> None:
        for move in range(len(self._plays), len(plays)):
            self._plays.append(plays[move])
            bot.card_played(*plays[move])
            if move % 4 == 3:
                trick = tricks[move // 4]
                bot.trick_taken(Trick(trick["leader"], [*trick["cards"]], trick["winner"]))


def _plays(message: _Message) -> list[tuple[int, str]]:
    """A pass has no tricks, and a deal's end none that is open."""
    return PlayView({"tricks": [], "leader": 0, "trick": []} | message).played


def _after(tell: Callable[..., None], method: Any) -> Callable[..., Any]:
    @functools.wraps(method)
    def told_first(bot: EventBot, *args: Any, **keywords: Any) -> Any:
        bound, narrator = method.__get__(bot, type(bot)), vars(bot).get("_arena_narrator")
        if narrator is None:
            narrator = vars(bot)["_arena_narrator"] = _Narrator()
        # A call from within, to `super()` or with a position that it imagines, is no news.
        if narrator.busy:
            return bound(*args, **keywords)
        narrator.busy = True
        try:
            tell(narrator, bot, [*args, *keywords.values()][0])
            return bound(*args, **keywords)
        finally:
            narrator.busy = False

    vars(told_first)["tells_events"] = True
    return told_first


_TELLING: dict[str, Callable[..., None]] = {
    "game_start": _Narrator.game_start,
    "pass_cards": _Narrator.request,
    "play": _Narrator.request,
    "deal_end": _Narrator.deal_end,
}
