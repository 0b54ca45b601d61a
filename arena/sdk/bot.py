"""The class that a bot derives from."""

import random
from collections.abc import Iterable, Mapping
from typing import Any

from arena.hearts.rules import Rules
from arena.sdk.cards import rank
from arena.sdk.views import PassView, PlayView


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


class Coach(Bot):
    """A Bot that says what its choices are worth, so that `arena review` can ask it."""

    values: Mapping[str, float] | None = None
    """Set it while choosing: the game score to expect from each legal card, or from some passes,
    written as in "QS AH KH". It must include each choice in `view.weigh`."""
