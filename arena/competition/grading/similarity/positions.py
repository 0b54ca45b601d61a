"""Ask bots what they would choose in one fixed series of positions.

The positions come from games of random play. A bot gets one seat's messages as in any game, but
the game goes on as it was recorded, whatever the bot answers.
"""

import hashlib
import random
from collections.abc import Sequence
from functools import partial

from arena.common.faults import Forfeit
from arena.hearts import shuffle
from arena.hearts.cards import NAMES, NUMBERS
from arena.hearts.game import Game
from arena.hearts.player import Message, StandIn
from arena.hearts.referee import play_game
from arena.hearts.rules import Rules
from arena.host.player import ProcessPlayer
from arena.protocol import as_sent, encode

POSITIONS = 500
"""The least number of positions that offer a choice."""
_SEED = "similar"
_MAX_DEALS_PER_GAME = 8
Choices = list[str]
"""A bot's card or pass in each position, or "" where it gave none."""


class _RandomPlayer(StandIn):
    """A Player that chooses at random, and keeps its messages."""

    def __init__(self, seed: int) -> None:
        self._rng, self.messages = random.Random(seed), list[Message]()

    def tell(self, message: Message) -> None:
        self.messages.append(as_sent(message))

    start = tell

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        self.tell(view)
        return [NUMBERS[card] for card in self._rng.sample(view["hand"], 3)], ""

    def choose_card(self, view: Message) -> tuple[int, str]:
        self.tell(view)
        return NUMBERS[self._rng.choice(view["legal"])], ""


class Positions:
    """One seat's messages from a few games, which are the same for every bot."""

    def __init__(self, rules: Rules) -> None:
        self._games: list[list[Message]] = []
        self.views: list[Message] = []
        """The requests that offer a choice."""
        short = rules._replace(max_deals=min(rules.max_deals, _MAX_DEALS_PER_GAME))
        while len(self.views) < POSITIONS:
            number = len(self._games)
            players = [_RandomPlayer(4 * number + seat) for seat in range(4)]
            play_game(Game(short, partial(shuffle.hands, _SEED, number)), players, [number] * 4)
            self._games.append(players[number % 4].messages)
            self.views += filter(_offers_choice, self._games[-1])
        self.digest = hashlib.sha256(encode(self._games)).hexdigest()

    def ask(self, player: ProcessPlayer) -> Choices:
        return [choice for messages in self._games for choice in _ask_in_game(player, messages)]


def _offers_choice(message: Message) -> bool:
    return message["type"] == "pass" or len(message.get("legal", ())) > 1


def _ask_in_game(player: ProcessPlayer, messages: list[Message]) -> Choices:
    """Return the choices in one game. They end early if the bot fails."""
    choices = []
    try:
        player.start(messages[0])
        # A player adds its own fields to a request, so it gets a copy.
        for message in map(dict, messages[1:]):
            if message["type"] == "pass":
                choices.append(
                    " ".join(NAMES[card] for card in sorted(player.choose_pass(message)[0]))
                )
            elif message["type"] == "play":
                card = NAMES[player.choose_card(message)[0]]
                choices += [card if card in message["legal"] else ""] * _offers_choice(message)
            else:
                player.tell(message)
    except Forfeit as forfeit:
        player.dismiss(forfeit)
    return choices + [""] * (sum(map(_offers_choice, messages)) - len(choices))
