"""Define the base classes of bots and coaches."""

import random
from collections.abc import Iterable, Mapping
from typing import Any

from arena.hearts.rules import Rules
from arena.sdk.cards import rank
from arena.sdk.views import PassView, PlayView


class Bot:
    """The base class of a bot. Override `play`, and whichever other methods you need."""

    rules: Rules = Rules()
    options: dict[str, Any]
    limits: dict[str, Any]
    rng: random.Random
    """A generator that is seeded afresh for each game, as is the `random` module."""
    note: str = ""
    """Text that the replay shows beside the move. Set it while choosing."""

    def setup(self) -> None:
        """Prepare once, within the start-up limit. `rules`, `options` and `limits` are set."""

    def game_start(self, seat: int) -> None:
        """Handle the start of a game."""

    def pass_cards(self, view: PassView) -> Iterable[str]:
        """Return three cards of `view.hand`. The default is the three highest."""
        return sorted(view.hand, key=rank)[-3:]

    def play(self, view: PlayView) -> str:
        """Return one card of `view.legal`."""
        raise NotImplementedError("a bot needs a method play(self, view) that returns a card")

    def deal_end(self, message: dict[str, Any]) -> None:
        """Handle a deal's end. The message has `deal`, `tricks`, `points`, `moon` and `totals`."""

    def game_end(self, message: dict[str, Any]) -> None:
        """Handle a game's end. The message has `totals` and `places`."""


class Coach(Bot):
    """A Bot that reports the value of each choice, for use by `arena review`."""

    values: Mapping[str, float] | None = None
    """The game score to expect from each legal card, or from some passes, written as in
    "QS AH KH". Set it while choosing. It must include each choice in `view.weigh`."""
