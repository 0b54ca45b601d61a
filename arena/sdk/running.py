"""A bot's end of the protocol. Only `run` is public."""

import io
import json
import os
import random
import sys
from collections.abc import Iterable
from typing import Any

from arena.hearts.rules import Rules
from arena.sdk.bot import Bot
from arena.sdk.cards import RANK_OF
from arena.sdk.views import PassView, PlayView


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
            if type(card) is str and card in RANK_OF and not player.note:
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
    """Gives a bot any message but `play`, and returns its reply's fields."""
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
