"""A bot's end of the protocol. Only `run` is public."""

import io
import json
import os
import random
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

from arena.hearts.rules import Rules
from arena.sdk.bot import Bot, Coach
from arena.sdk.cards import RANK_OF
from arena.sdk.views import PassView, PlayView

catchers: list[Callable[[Bot | type[Bot]], None]] = []
"""While `arena.testing` loads a bot's file, the last of these is called in place of `run`."""


def run(bot: Bot | type[Bot]) -> None:
    """Plays for arena until it closes stdin. From here on, all that is printed goes to the log.

    In a file that a test or a script imports, it does nothing.
    """
    if catchers:
        catchers[-1](bot)
    # An entry's main.py may start its bot by importing the file that plays.
    elif "ARENA_BOT" in os.environ or not _is_imported():
        _serve(bot)


def _serve(bot: Bot | type[Bot]) -> None:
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
        if reply := respond(player, decode(line.decode())[0]):
            os.write(replies, reply)


def _is_imported() -> bool:
    """True if the caller is a file that is being imported, by code that has more to do."""
    frames = [sys._getframe()]
    while caller := frames[-1].f_back:
        frames.append(caller)
    files = [frame for frame in frames if frame.f_code.co_name == "<module>"]
    if not files or files[0].f_globals.get("__name__") == "__main__":
        return False
    for frame in frames[frames.index(files[0]) + 1 :]:
        # The import system's own frames are frozen.
        if not frame.f_code.co_filename.startswith("<frozen"):
            if frame not in files or not _is_at_its_end(frame):
                return True
            if frame.f_globals.get("__name__") == "__main__":
                return not os.path.isfile(frame.f_globals.get("__file__", ""))
    return True


def _is_at_its_end(frame: FrameType) -> bool:
    """Whether the statement in hand is its file's last."""
    ends = [(line or 0, column or 0) for _, line, _, column in frame.f_code.co_positions()]
    return ends[frame.f_lasti // 2] == max(ends)


def respond(bot: Bot, message: dict[str, Any]) -> bytes:
    """Gives a bot any message. Returns the line that answers it, if it has an id."""
    if message["type"] == "play":
        request = message["id"]
        card = bot.play(PlayView(message))
        if type(card) is str and card in RANK_OF and not (bot.note or isinstance(bot, Coach)):
            return b'{"id":%d,"card":"%b"}\n' % (request, card.encode())
        return _line(bot, {"id": request, "card": card})
    if message["type"] == "game_start":
        random.seed(f"module {message['seed']}")
    fields = handle(bot, message)
    return _line(bot, {"id": message["id"], **fields}) if "id" in message else b""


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


def _line(bot: Bot, reply: dict[str, Any]) -> bytes:
    if bot.note:
        reply["note"] = str(bot.note)[:1000]
        bot.note = ""
    if isinstance(bot, Coach) and bot.values is not None:
        reply["values"] = {choice: float(value) for choice, value in bot.values.items()}
        bot.values = None
    return json.dumps(reply, default=repr).encode() + b"\n"
