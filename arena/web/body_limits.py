"""Refuses a request's body before any of it is stored.

waitress reads a whole request before the application sees it, so that a slow client holds no
thread. Left alone, it would store as much for a stranger as for an entrant, and drop the
connection with no word when its disk is full.
"""

import json
import socket
import time
from contextlib import suppress
from typing import Any

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error
from werkzeug.http import HTTP_STATUS_CODES, parse_cookie

from arena.common import times
from arena.common.errors import ArenaError
from arena.common.limits import MB
from arena.competition import invitations, uploads
from arena.store.competition_database import CompetitionDatabase
from arena.web.access import NO_SUCH_LINK
from arena.web.app import HEADERS
from arena.web.app_state import Grounds
from arena.web.request_context import ARRIVED, bearer_of

FORM_BYTES = 64 * 1024
"""The most that a stranger can send. An upload may have as much beside its files."""
_LINGER_S = 30
_TOO_MANY = (
    "Several of your uploads are still on their way. Let them end. One that has broken off is "
    "forgotten within three minutes."
)


class _Turned(Error):
    def __init__(self, code: int, text: str, for_a_program: bool) -> None:
        super().__init__(text)
        self.code, self.reason, self._as_json = code, HTTP_STATUS_CODES[code], for_a_program

    def to_response(self, ident: str | None = None) -> Any:
        kind = "application/json" if self._as_json else "text/plain; charset=utf-8"
        body = json.dumps({"error": self.body}) if self._as_json else self.body
        headers = [("Content-Type", kind), *HEADERS.items()]
        return f"{self.code} {self.reason}", headers, body.encode()


class _Drain(wasyncore.dispatcher):
    """Reads the rest away. A client that is cut off while it sends would never see the answer."""

    def __init__(self, connection: socket.socket, channels: Any) -> None:
        super().__init__(connection, channels)
        self.connected, self._until = True, time.monotonic() + _LINGER_S

    def readable(self) -> bool:
        if time.monotonic() > self._until:
            self.close()
        return bool(self.connected)

    def writable(self) -> bool:
        return False

    def handle_read(self) -> None:
        self.recv(MB)

    def handle_close(self) -> None:
        self.close()


def channel_for(grounds: Grounds, channels: dict[int, Any]) -> type[HTTPChannel]:
    """`channels` is the server's map of what it watches."""

    class Parser(HTTPRequestParser):
        _most = FORM_BYTES
        sender = 0
        """Of a body that is larger than a stranger's may be."""

        def received(self, data: bytes) -> int:
            try:
                taken = super().received(data)
            except OSError:
                self._turn_away(507, uploads.NO_ROOM)
                return len(data)
            if max(self.content_length, self.body_bytes_received) > self._most:
                self._weigh()
            if self.completed:
                self.headers = {**self.headers, ARRIVED: times.now().isoformat()}
            return len(data) if self.error else taken

        def close(self) -> None:
            # On a full disk, the body's file fails once more to write what it has buffered.
            with suppress(OSError):
                super().close()

        def _weigh(self) -> None:
            terms = grounds.current().config.terms
            if not self.sender:
                self.sender = _sender(grounds, self.headers)
                begun = (getattr(each, "request", None) for each in list(channels.values()))
                others = [each for each in begun if isinstance(each, Parser) and each is not self]
                if not self.sender:
                    return self._turn_away(403, NO_SUCH_LINK)
                if sum(each.sender == self.sender for each in others) >= uploads.MOST_UNCHECKED:
                    return self._turn_away(429, _TOO_MANY)
            self._most = terms.upload_mb * MB + FORM_BYTES
            if max(self.content_length, self.body_bytes_received) > self._most:
                self._turn_away(413, uploads.too_large(terms))
            return None

        def _turn_away(self, code: int, text: str) -> None:
            for_a_program = "text/html" not in self.headers.get("ACCEPT", "")
            self.error = _Turned(code, text, for_a_program)
            self.completed, self.expect_continue = True, False

    class Connection(HTTPChannel):
        parser_class = Parser
        _turned = False

        def writable(self) -> bool:
            """A request's thread sends by itself, and the server's loop would spin meanwhile."""
            waits_for_room = self.total_outbufs_len > self.adj.outbuf_high_watermark
            return super().writable() and (not self.requests or waits_for_room or self.will_close)

        def service(self) -> None:
            for request in self.requests[:1]:
                self._turned |= bool(request.error)
                if isinstance(request, Parser) and request.error and request.sender > 0:
                    with suppress(ArenaError), CompetitionDatabase(grounds.premises.folder) as desk:
                        uploads.note_refusal(desk, desk.person(request.sender), request.error.body)
            super().service()

        def handle_close(self) -> None:
            if self._turned and self.connected and self.socket:
                with suppress(OSError):
                    self.socket.shutdown(socket.SHUT_WR)
                    _Drain(self.socket.dup(), channels)
            super().handle_close()

    return Connection


def _sender(grounds: Grounds, headers: Any) -> int:
    """The person's id, or 0. In doubt the application decides, as it does in any case."""
    session = parse_cookie(headers.get("COOKIE", "")).get(grounds.cookie, "")
    secret = bearer_of(headers.get("AUTHORIZATION", ""))
    with suppress(ArenaError), CompetitionDatabase(grounds.premises.folder) as desk:
        by_link = invitations.holder_of_link(desk, secret)
        person = by_link or invitations.holder_of_session(desk, session)
        return person.id if person else 0
    return -1
