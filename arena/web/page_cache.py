"""Spares the work of making the ladder's page again for a crowd that asks within one second.

The page follows from the request, the time and a few files. So it is kept only while none of those
has changed, and a reader gets nothing that the application would not give them now.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.test import run_wsgi_app

from arena.config.competitions import CONFIG
from arena.store.competition_database import FILE
from arena.store.folder import SITE, WORK

_PAGES = ("/", "/ladder", "/final")
_MOST_KEPT = 200
_Kept = dict[tuple[str | None, ...], tuple[str, list[tuple[str, str]], bytes]]


class Crowd:
    def __init__(self, application: WSGIApplication, competition: Path) -> None:
        self._application = application
        site = competition / SITE
        self._sources = [str(path) for path in (competition / CONFIG, site / FILE, site / WORK)]
        self._kept: tuple[list[int], _Kept] = [], {}

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] != "GET" or environ["PATH_INFO"] not in _PAGES:
            return self._application(environ, start)
        key = tuple(map(environ.get, ("PATH_INFO", "HTTP_COOKIE", "HTTP_IF_NONE_MATCH")))
        state, kept = self._kept
        if (now := self._state()) != state or len(kept) > _MOST_KEPT:
            self._kept = now, (kept := {})
        if not (answer := kept.get(key)):
            parts, status, headers = run_wsgi_app(self._application, environ, buffered=True)
            answer = status, headers.to_wsgi_list(), b"".join(parts)
            if status.startswith("200") or (status.startswith("304") and key[2]):
                kept[key] = answer
        start(answer[0], answer[1].copy())
        return [answer[2]]

    def _state(self) -> list[int]:
        found = [int(time.time())]
        for path in self._sources:
            with suppress(OSError):
                found.append(os.stat(path).st_mtime_ns)
        return found
