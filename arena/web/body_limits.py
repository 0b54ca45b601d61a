"""Refuse a request's body before any of it is stored.

waitress reads a whole request before the application sees it, so that a slow client holds no
thread. By default it stores as much for an anonymous client as for an entrant, and drops the
connection unanswered when its disk is full. It has no public hook for this, so these classes
extend its internals. pyproject.toml caps its version, and test_waitress_assumptions.py tests them.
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
from arena.web.app_state import AppState
from arena.web.request_context import ARRIVED_HEADER, parse_bearer_token

FORM_BYTES = 64 * 1024
"""The body size limit for anonymous clients, and an upload's allowance for form overhead."""
_LINGER_S = 30
_TOO_MANY = (
    "Several of your uploads are still on their way. Let them end. One that has broken off is "
    "forgotten within three minutes."
)


class _Refusal(Error):
    def __init__(self, code: int, text: str, as_json: bool) -> None:
        super().__init__(text)
        self.code, self.reason, self._as_json = code, HTTP_STATUS_CODES[code], as_json

    def to_response(self, ident: str | None = None) -> Any:
        kind = "application/json" if self._as_json else "text/plain; charset=utf-8"
        body = json.dumps({"error": self.body}) if self._as_json else self.body
        headers = [("Content-Type", kind), *HEADERS.items()]
        return f"{self.code} {self.reason}", headers, body.encode()


class _Drain(wasyncore.dispatcher):
    """Discards the rest of a refused body. A client cut off while sending would miss the reply."""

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


def build_channel_class(state: AppState, channels: dict[int, Any]) -> type[HTTPChannel]:
    """Build waitress's class for a connection. `channels` is the server's map of open sockets."""

    class Parser(HTTPRequestParser):
        _max_bytes = FORM_BYTES
        sender = 0
        """The sender's id, looked up once the body exceeds `FORM_BYTES`."""

        def received(self, data: bytes) -> int:
            try:
                consumed = super().received(data)
            except OSError:
                self._refuse(507, uploads.NO_ROOM)
                return len(data)
            if max(self.content_length, self.body_bytes_received) > self._max_bytes:
                self._check_size()
            if self.completed:
                self.headers = {**self.headers, ARRIVED_HEADER: times.now().isoformat()}
            return len(data) if self.error else consumed

        def close(self) -> None:
            # Ignore a second write error when the body's file is flushed to a full disk.
            with suppress(OSError):
                super().close()

        def _check_size(self) -> None:
            terms = state.current_config().config.terms
            if not self.sender:
                self.sender = _identify_sender(state, self.headers)
                if not self.sender:
                    return self._refuse(403, NO_SUCH_LINK)
                requests = (getattr(each, "request", None) for each in list(channels.values()))
                others = (r for r in requests if isinstance(r, Parser) and r is not self)
                if sum(each.sender == self.sender for each in others) >= uploads.MAX_UNCHECKED:
                    return self._refuse(429, _TOO_MANY)
            self._max_bytes = terms.upload_mb * MB + FORM_BYTES
            if max(self.content_length, self.body_bytes_received) > self._max_bytes:
                self._refuse(413, uploads.too_large_message(terms))
            return None

        def _refuse(self, code: int, text: str) -> None:
            as_json = "text/html" not in self.headers.get("ACCEPT", "")
            self.error = _Refusal(code, text, as_json)
            self.completed, self.expect_continue = True, False

    class Connection(HTTPChannel):
        parser_class = Parser
        _refused = False

        def writable(self) -> bool:
            """Return False while a request's thread sends by itself, or the loop would spin."""
            waits_for_room = self.total_outbufs_len > self.adj.outbuf_high_watermark
            return super().writable() and (not self.requests or waits_for_room or self.will_close)

        def service(self) -> None:
            for request in self.requests[:1]:
                self._refused |= bool(request.error)
                if isinstance(request, Parser) and request.error and request.sender > 0:
                    with suppress(ArenaError), CompetitionDatabase(state.competition.folder) as db:
                        uploads.record_refusal(db, db.person(request.sender), request.error.body)
            super().service()

        def handle_close(self) -> None:
            if self._refused and self.connected and self.socket:
                with suppress(OSError):
                    self.socket.shutdown(socket.SHUT_WR)
                    _Drain(self.socket.dup(), channels)
            super().handle_close()

    return Connection


def _identify_sender(state: AppState, headers: Any) -> int:
    """Return the person's id, 0 if anonymous, or -1 to leave the decision to the application."""
    session = parse_cookie(headers.get("COOKIE", "")).get(state.cookie_name, "")
    secret = parse_bearer_token(headers.get("AUTHORIZATION", ""))
    with suppress(ArenaError), CompetitionDatabase(state.competition.folder) as db:
        by_link = invitations.find_by_link(db, secret)
        person = by_link or invitations.find_by_session(db, session)
        return person.id if person else 0
    return -1
