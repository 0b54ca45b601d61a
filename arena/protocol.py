"""Encode and decode the messages of protocol 1, with no I/O. Every reply is treated as hostile.

`quick_reply` accepts only flawless replies, and never raises. All other output goes through a
`Framer`, which decides whether it is a fault.
"""

import json
import re
from collections.abc import Callable
from typing import Any, cast

import msgspec

from arena.common.faults import Forfeit
from arena.common.limits import Limits
from arena.common.text import one_line
from arena.hearts import cards
from arena.hearts.player import Message
from arena.hearts.rules import Rules

VERSION = 1
MAX_REPLY_BYTES = 64 * 1024
MAX_BRACKETS = 256
MAX_NOTE_CHARACTERS = 200

_REPLY_START = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t\r]*\{", re.MULTILINE)
NEWLINE = ord("\n")
_NOTE_TYPES = str, int, float
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')


class Reply(msgspec.Struct, gc=False):
    id: int
    card: Any = None
    cards: Any = None
    note: Any = None
    values: Any = None


_ENCODER = msgspec.json.Encoder()
encode, encode_into = _ENCODER.encode, _ENCODER.encode_into
_decode = msgspec.json.Decoder(Reply).decode
_last_notification: tuple[Message | None, bytes] = None, b""


def hello(rules: Rules, limits: Limits, options: dict[str, Any]) -> Message:
    return {
        "type": "hello",
        "protocol": VERSION,
        "rules": rules._asdict(),
        "limits": {key: value for key, value in limits._asdict().items() if value is not None},
        "options": options,
    }


def encode_notification(message: Message) -> bytes:
    """Encode a message with no id as a line. The last result is cached, for the other seats."""
    global _last_notification
    last = _last_notification
    if last[0] is not message:
        last = _last_notification = message, encode(message) + b"\n"
    return last[1]


def as_sent(message: Message) -> Message:
    """Return a copy as a bot receives it, which shares nothing with the referee's state."""
    copy: Message = msgspec.json.decode(encode(message))
    return copy


def quick_reply(chunk: bytes, request_id: int) -> Reply | None:
    """Return the reply, if the chunk is one short, whole line that answers this request."""
    line, newline, rest = chunk.partition(b"\n")
    if newline and not rest and len(line) < MAX_BRACKETS:
        try:
            reply = _decode(line)
        except ValueError:
            return None
        if reply.id == request_id:
            return reply
    return None


class Framer:
    """A parser that sorts a bot's stdout, however it is split up, into replies and log lines."""

    def __init__(self, log: Callable[[bytes], None]) -> None:
        self._sink = log
        self._in_log_line = False
        self.partial = b""
        """The start of a line that is a reply, or may yet turn out to be one."""
        self.mid_line = False
        self.last_reply = b""
        """The last reply, complete or partial."""
        self.misplaced_reply = b""
        """The last log line that contained a reply after other text."""

    def feed(self, chunk: bytes, request_id: int | None) -> Reply | None:
        """Consume output, and return the reply once complete. With no id, no reply is expected."""
        if self._in_log_line:
            rest_of_line, newline, chunk = chunk.partition(b"\n")
            self._log(rest_of_line + newline)
            self._in_log_line = not newline
        data, self.partial = self.partial + chunk, b""
        reply = None
        while match := _REPLY_START.search(data):
            self._log(data[: match.start()])
            line, newline, data = data[match.start() :].partition(b"\n")
            self.last_reply = line
            if len(line) > MAX_REPLY_BYTES:
                cause = "long_reply" if newline else "endless_reply"
                raise Forfeit.from_cause(cause, line=quote(line), most=MAX_REPLY_BYTES // 1024)
            if not newline:
                self.partial, self.mid_line = line, True
                return reply
            if reply or request_id is None:
                raise Forfeit.from_cause("unasked", line=quote(line))
            reply = _read_reply(line, request_id)
        lines, newline, last = data.rpartition(b"\n")
        # Hold back trailing whitespace or a byte-order mark, which may be the start of a reply.
        if len(last) < 256 and not last.strip(b" \t\r\xef\xbb\xbf"):
            self.partial, data = last, lines + newline
        else:
            self._in_log_line = True
        self.mid_line = self._in_log_line or bool(self.partial)
        self._log(data)
        return reply

    def log_output(self, chunk: bytes) -> None:
        """Log this chunk and any partial line, for a bot that has no pending request."""
        if data := self.partial + chunk:
            self._sink(data)
            self.partial = b""
            self._in_log_line = self.mid_line = not data.endswith(b"\n")

    def _log(self, data: bytes) -> None:
        self._sink(data)
        if b'{"id"' in data:
            self.misplaced_reply = data[data.rfind(b"\n", 0, data.rfind(b'{"id"')) + 1 :][:200]


def _read_reply(line: bytes, request_id: int) -> Reply:
    text = line.decode("utf-8-sig", "replace").strip()
    bare = _STRING.sub("", text)
    if bare.count("[") + bare.count("{") > MAX_BRACKETS:
        raise Forfeit.from_cause("brackets", line=quote(line), most=MAX_BRACKETS)
    try:
        fields = json.loads(text)
    except ValueError:
        cause = "single_quotes" if "'" in bare else "not_json"
        raise Forfeit.from_cause(cause, line=quote(line)) from None
    answered = fields.get("id")
    if type(answered) is not int or answered != request_id:
        cause = "wrong_id" if "id" in fields else "no_id"
        raise Forfeit.from_cause(cause, line=quote(line), id=request_id)
    return Reply(request_id, *map(fields.get, ("card", "cards", "note", "values")))


def card_of(reply: Reply) -> int:
    card = cards.parse(reply.card) if isinstance(reply.card, str) else None
    if card is None:
        raise _bad_field(reply, "card")
    return card


def pass_of(reply: Reply) -> list[int]:
    if isinstance(reply.cards, list):
        chosen = [cards.parse(name) if isinstance(name, str) else None for name in reply.cards]
        if None not in chosen:
            return cast("list[int]", chosen)
    raise _bad_field(reply, "cards")


def note_of(reply: Reply) -> str:
    """Return the reply's note. A note of the wrong type is dropped without a forfeit."""
    if not isinstance(reply.note, _NOTE_TYPES):
        return ""
    return one_line(str(reply.note), MAX_NOTE_CHARACTERS)


def quote(line: bytes) -> str:
    return one_line(line[:1000].decode("utf-8", "replace").strip(), 120)


def _bad_field(reply: Reply, needed: str) -> Forfeit:
    fields = {"id": reply.id, "card": reply.card, "cards": reply.cards}
    line = json.dumps({k: value for k, value in fields.items() if value is not None or k == needed})
    given = {type(None): "nothing", list: "a list"}.get(type(fields[needed]), "something else")
    cause = "no_card" if needed == "card" else "no_cards"
    return Forfeit.from_cause(cause, line=quote(line.encode()), given=given)
