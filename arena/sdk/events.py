"""Derive events from the snapshots in requests, since many Hearts bots are written for events."""

import functools
from collections.abc import Callable
from typing import Any

from arena.hearts.cards import NUMBERS
from arena.sdk.bot import Bot
from arena.sdk.views import PassView, PlayView, Trick

_Message = dict[str, Any]


class EventBot(Bot):
    """A Bot that gets an event for each step of a deal, in order and once, forced plays included.

    Pending events are delivered just before `pass_cards`, `play` or `deal_end` is called.
    """

    def deal_start(self, view: PassView) -> None:
        """Handle the start of a deal, with or without a pass. `view.hand` is as it was dealt."""

    def cards_received(self, received: list[str], passed: list[str]) -> None:
        """Handle the end of the pass. A deal with no pass has no such event."""

    def card_played(self, seat: int, card: str) -> None:
        """Handle a card played by any seat, this one included."""

    def trick_taken(self, trick: Trick) -> None:
        """Handle a finished trick, just after its fourth card."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        # Wrap the methods to send the events, so that a test that calls `play` gets them too.
        super().__init_subclass__(**keywords)
        for name, dispatch in _DISPATCH_BEFORE.items():
            method = next(vars(base)[name] for base in cls.__mro__ if name in vars(base))
            if not hasattr(method, "sends_events"):
                setattr(cls, name, _with_events(dispatch, method))


class _EventDispatcher:
    """A dispatcher that sends one bot the events of the current deal that it has not had yet."""

    _deal: object
    """The values that identify the current deal, or None between deals."""
    _received: list[str]
    _plays: list[tuple[int, str]]

    def __init__(self) -> None:
        self.busy = False
        self._reset()

    def game_start(self, bot: EventBot, seat: int) -> None:
        self._reset()

    def request(self, bot: EventBot, view: PassView) -> None:
        message = vars(view)
        plays = _plays(message)
        own = [card for seat, card in plays if seat == view.seat]
        passed, received = message.get("passed", []), message.get("received", [])
        dealt = sorted({*view.hand, *own, *passed}.difference(received), key=NUMBERS.__getitem__)
        deal = view.seat, view.deal, view.direction, dealt
        continues = plays[: len(self._plays)] == self._plays and self._received in ([], received)
        if deal != self._deal or not continues:
            self._reset()
            self._deal = deal
            fields = {"seat": view.seat, "deal": view.deal, "direction": view.direction}
            bot.deal_start(
                PassView({"type": "pass", **fields, "hand": [*dealt], "totals": [*view.totals]})
            )
        if received and not self._received:
            self._received = [*received]
            bot.cards_received([*received], [*passed])
        self._send(bot, plays, message.get("tricks", []))

    def deal_end(self, bot: EventBot, message: _Message) -> None:
        # `_deal` is set in real play: every seat gets a request in every deal, in its longest suit.
        if self._deal:
            self._send(bot, _plays(message), message["tricks"])
        self._reset()

    def _reset(self) -> None:
        self._deal, self._received, self._plays = None, [], []

    def _send(self, bot: EventBot, plays: list[tuple[int, str]], tricks: list[_Message]) -> None:
        for move in range(len(self._plays), len(plays)):
            self._plays.append(plays[move])
            bot.card_played(*plays[move])
            if move % 4 == 3:
                trick = tricks[move // 4]
                bot.trick_taken(Trick(trick["leader"], [*trick["cards"]], trick["winner"]))


def _plays(message: _Message) -> list[tuple[int, str]]:
    """Return the plays in any message. A pass has no `tricks`, and `deal_end` has no `trick`."""
    return PlayView({"tricks": [], "leader": 0, "trick": []} | message).played


def _with_events(dispatch: Callable[..., None], method: Any) -> Callable[..., Any]:
    @functools.wraps(method)
    def wrapper(bot: EventBot, *args: Any, **keywords: Any) -> Any:
        bound, dispatcher = method.__get__(bot, type(bot)), vars(bot).get("_arena_dispatcher")
        if dispatcher is None:
            dispatcher = vars(bot)["_arena_dispatcher"] = _EventDispatcher()
        # A nested call, to `super()` or with a hypothetical position, sends no events.
        if dispatcher.busy:
            return bound(*args, **keywords)
        dispatcher.busy = True
        try:
            dispatch(dispatcher, bot, [*args, *keywords.values()][0])
            return bound(*args, **keywords)
        finally:
            dispatcher.busy = False

    vars(wrapper)["sends_events"] = True
    return wrapper


_DISPATCH_BEFORE: dict[str, Callable[..., None]] = {
    "game_start": _EventDispatcher.game_start,
    "pass_cards": _EventDispatcher.request,
    "play": _EventDispatcher.request,
    "deal_end": _EventDispatcher.deal_end,
}
