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
from arena.sdk.bot import Coach as Coach
from arena.sdk.cards import DECK, of_suit, points, rank, suit, winning_card
from arena.sdk.encoding import ENCODING as ENCODING
from arena.sdk.encoding import PolicyBot as PolicyBot
from arena.sdk.encoding import encode as encode
from arena.sdk.events import EventBot as EventBot
from arena.sdk.hidden import HiddenHands as HiddenHands
from arena.sdk.position import Position
from arena.sdk.running import run
from arena.sdk.views import PassView, PlayView, Trick

# This never grows: under `import *`, a new name could hide one of a bot's own.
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
