"""Cache what is slow to make: decoded snapshots, the style and script, and the standings pages."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Response

from arena.config.competitions import CONFIG
from arena.store.competition_database import FILE
from arena.store.run_folder import SITE, WORK

_PAGES = ("/", "/ladder", "/final")
_MAX_RESPONSES = 200
_Value = TypeVar("_Value")


class Cache:
    """The web process's only cache. It keeps the latest version of each key's value."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[object, Any]] = {}

    def get(self, key: str, version: object, build: Callable[[], _Value]) -> _Value:
        entry = self._entries.get(key)
        if entry is None or entry[0] != version:
            entry = self._entries[key] = version, build()
        value: _Value = entry[1]
        return value


def cache_pages(application: WSGIApplication, cache: Cache, competition: Path) -> WSGIApplication:
    """Wrap the application so that a standings page is rendered once a second for each reader.

    A page depends on the request, the time and a few files. It is reused only while none of those
    has changed, so a reader gets nothing that the application would not give them now.
    """
    sources = [str(competition / path) for path in (CONFIG, Path(SITE, FILE), Path(SITE, WORK))]

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] != "GET" or environ["PATH_INFO"] not in _PAGES:
            return application(environ, start_response)
        version = [int(time.time())]
        for path in sources:
            with suppress(OSError):
                version.append(os.stat(path).st_mtime_ns)
        responses: dict[object, Any] = cache.get("pages", version, dict)
        key = tuple(map(environ.get, ("PATH_INFO", "HTTP_COOKIE", "HTTP_IF_NONE_MATCH")))
        if not (cached := responses.get(key)):
            response = Response.from_app(application, environ, buffered=True)
            cached = response.status, [*response.get_wsgi_headers(environ)], response.get_data()
            if len(responses) > _MAX_RESPONSES:
                responses.clear()
            if response.status_code == 200 or (response.status_code == 304 and key[2]):
                responses[key] = cached
        status, headers, body = cached
        start_response(status, headers.copy())
        return [body]

    return respond
