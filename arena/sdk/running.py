"""Implement the bot's end of the protocol. Only `run` is public."""

import io
import json
import os
import random
import sys
from collections.abc import Callable, Iterable
from typing import Any

from arena.hearts.rules import Rules
from arena.sdk.bot import Bot, Coach
from arena.sdk.cards import RANK_OF
from arena.sdk.views import PassView, PlayView

run_hooks: list[Callable[[Bot | type[Bot]], None]] = []
"""While `arena.testing` loads a bot's file, `run` calls the last hook instead of playing."""
setup_hooks: list[Callable[[], None]] = []
"""Functions to call after a bot's `setup`, within the limit on start-up."""


def run(bot: Bot | type[Bot]) -> None:
    """Play for arena until it closes stdin. After this call, printed output goes to the log.

    So that a test can import a bot's file, this does nothing unless arena started the program or
    the main file defines the bot's class.
    """
    if run_hooks:
        run_hooks[-1](bot)
    elif "ARENA_BOT" in os.environ or bot.__module__ == "__main__":
        _serve(bot)


def _serve(bot: Bot | type[Bot]) -> None:
    if sys.stdin.isatty():
        sys.exit("This is a Hearts bot. Try it with `arena check`, or `arena play`.")
    sys.stdout.flush()
    replies = os.dup(1)
    os.dup2(2, 1)
    # Replace stdin, so that input() fails at once instead of waiting for arena's next message.
    requests, sys.stdin = sys.stdin.buffer, io.StringIO()
    player = bot() if isinstance(bot, type) else bot
    decode = json.JSONDecoder().raw_decode
    for line in requests:
        if reply := respond(player, decode(line.decode())[0]):
            os.write(replies, reply)


def respond(bot: Bot, message: dict[str, Any]) -> bytes:
    """Dispatch a message to a bot. Return the reply line, or b"" if the message has no id."""
    if message["type"] == "play":
        request = message["id"]
        card = bot.play(PlayView(message))
        if type(card) is str and card in RANK_OF and not (bot.note or isinstance(bot, Coach)):
            return b'{"id":%d,"card":"%b"}\n' % (request, card.encode())
        return _encode_reply(bot, {"id": request, "card": card})
    if message["type"] == "game_start":
        random.seed(f"module {message['seed']}")
    fields = handle(bot, message)
    return _encode_reply(bot, {"id": message["id"], **fields}) if "id" in message else b""


def handle(bot: Bot, message: dict[str, Any]) -> dict[str, Any]:
    """Dispatch any message except `play` to a bot, and return the reply's fields."""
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
        for hook in setup_hooks:
            hook()
    return {}


def _encode_reply(bot: Bot, reply: dict[str, Any]) -> bytes:
    if bot.note:
        reply["note"] = str(bot.note)[:1000]
        bot.note = ""
    if isinstance(bot, Coach) and bot.values is not None:
        reply["values"] = {choice: float(value) for choice, value in bot.values.items()}
        bot.values = None
    return json.dumps(reply, default=repr).encode() + b"\n"
