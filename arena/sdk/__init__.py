"""Provide all that a Python bot imports. docs/sdk.md is the guide.

    from arena.sdk import Bot, rank, run

    class Low(Bot):
        def play(self, view):
            return min(view.legal, key=rank)

    run(Low)

Every bot process loads this package, so it uses only standard modules that import quickly.
"""

from arena.hearts.rules import Rules
from arena.sdk.bot import Bot, Coach
from arena.sdk.cards import DECK, of_suit, points, rank, suit, winning_card
from arena.sdk.encoding import ENCODING, PolicyBot, encode
from arena.sdk.events import EventBot
from arena.sdk.hidden import HiddenHands
from arena.sdk.position import Position
from arena.sdk.running import run
from arena.sdk.views import PassView, PlayView, Trick

__all__ = [
    "DECK",
    "ENCODING",
    "Bot",
    "Coach",
    "EventBot",
    "HiddenHands",
    "PassView",
    "PlayView",
    "PolicyBot",
    "Position",
    "Rules",
    "Trick",
    "encode",
    "of_suit",
    "points",
    "rank",
    "run",
    "suit",
    "winning_card",
]
