"""All that a Python bot imports. docs/sdk.md is the guide.

    from arena.sdk import Bot, rank, run

    class Low(Bot):
        def play(self, view):
            return min(view.legal, key=rank)

    run(Low)

Every bot process loads this package, so it keeps to the quickest parts of the standard library.
"""

from arena.hearts.rules import Rules
from arena.sdk.bot import Bot
from arena.sdk.cards import DECK, of_suit, points, rank, suit, winning_card
from arena.sdk.position import Position
from arena.sdk.running import run
from arena.sdk.views import PassView, PlayView, Trick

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
