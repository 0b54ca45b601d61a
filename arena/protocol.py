"""Protocol 1 as bytes, with no I/O. Every reply is treated as hostile.

`quick_reply` accepts only flawless replies, and never objects. `read_reply` is the judge.
"""

import json
import re
from typing import Any

import msgspec

from arena.hearts import cards
from arena.hearts.player import Forfeit, Message
from arena.hearts.rules import Rules
from arena.limits import Limits
from arena.text import one_line

VERSION = 1
MAX_REPLY_BYTES = 64 * 1024
MAX_BRACKETS = 256
MAX_NOTE_CHARACTERS = 200
REPLY_START = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t\r]*\{", re.MULTILINE)

_ANSWER_ONCE = "Answer each message that has an id once, and no other."
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')


class Reply(msgspec.Struct, gc=False):
    id: int
    card: Any = None
    cards: Any = None
    note: Any = None


encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Reply).decode


def hello(rules: Rules, limits: Limits, options: dict[str, Any]) -> Message:
    return {
        "type": "hello",
        "protocol": VERSION,
        "rules": rules._asdict(),
        "limits": {key: value for key, value in limits._asdict().items() if value is not None},
        "options": options,
    }


def quick_reply(chunk: bytes, request_id: int) -> Reply | None:
    """The reply, if the chunk is one short, whole line that answers this request."""
    if 0 < len(chunk) <= MAX_BRACKETS and chunk.find(b"\n") == len(chunk) - 1:
        try:
            reply = _decode(chunk)
        except ValueError:
            return None
        if reply.id == request_id:
            return reply
    return None


def read_reply(line: bytes, request_id: int) -> Reply:
    """Reads a line that matches REPLY_START."""
    text = line.decode("utf-8-sig", "replace").strip()
    bare = _STRING.sub("", text)
    if bare.count("[") + bare.count("{") > MAX_BRACKETS:
        raise bad_reply(f"a reply with more than {MAX_BRACKETS} brackets", line)
    try:
        fields = json.loads(text)
    except ValueError:
        hint = "JSON needs double quotes: use json.dumps. " if "'" in bare else ""
        advice = f"{hint}A line that starts with {{ must be one whole reply."
        raise bad_reply("a line that is not JSON", line, advice) from None
    answered = fields.get("id")
    if type(answered) is not int or answered != request_id:
        raise bad_reply(
            f"a reply with {'the wrong' if 'id' in fields else 'no'} id",
            line,
            f'It must have "id":{request_id}. {_ANSWER_ONCE}',
        )
    return Reply(request_id, fields.get("card"), fields.get("cards"), fields.get("note"))


def card_of(reply: Reply) -> int:
    card = cards.parse(reply.card) if isinstance(reply.card, str) else None
    if card is None:
        raise _bad_field(reply, "card", 'A play needs a card from "legal", such as "card":"QS".')
    return card


def pass_of(reply: Reply) -> list[int]:
    named = reply.cards if isinstance(reply.cards, list) else [None]
    chosen = [cards.parse(name) if isinstance(name, str) else None for name in named]
    if None in chosen:
        raise _bad_field(
            reply, "cards", 'A pass needs cards from "hand", such as "cards":["QS","AH","KH"].'
        )
    return [card for card in chosen if card is not None]


def note_of(reply: Reply) -> str:
    """A note of the wrong type is no reason to forfeit."""
    if not isinstance(reply.note, str | int | float):
        return ""
    return one_line(str(reply.note), MAX_NOTE_CHARACTERS)


def unasked_reply(line: bytes) -> Forfeit:
    return bad_reply("a reply that nothing asked for", line, _ANSWER_ONCE)


def bad_reply(what: str, line: bytes, advice: str = "") -> Forfeit:
    return Forfeit("protocol", f"sent {what}: `{quote(line)}`. {advice}".strip())


def quote(line: bytes) -> str:
    return one_line(line[:1000].decode("utf-8", "replace").strip(), 120)


def _bad_field(reply: Reply, needed: str, advice: str) -> Forfeit:
    fields = {"id": reply.id, "card": reply.card, "cards": reply.cards}
    line = json.dumps(
        {key: value for key, value in fields.items() if value is not None or key == needed}
    )
    return bad_reply("a reply that names no card", line.encode(), advice)
