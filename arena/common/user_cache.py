"""Locate the user's cache, which holds packages, builds and compiled code."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

_NAME = "hearts-arena"


def user_cache() -> Path:
    """Return the cache's folder. Raise RuntimeError for a user with no home."""
    cache = user_cache_path(_NAME, appauthor=False)
    return (_resolve_on_windows(cache) if sys.platform == "win32" else cache).absolute()


def _resolve_on_windows(cache: Path) -> Path:
    """Return the cache's real path, heeding XDG_CACHE_HOME as platformdirs does elsewhere.

    Windows redirects the Microsoft Store Python's files, and uv needs the redirected path.
    """
    if chosen := os.environ.get("XDG_CACHE_HOME"):
        cache = Path(chosen, _NAME)
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        (cache / "here").touch()
        return (cache / "here").resolve().parent
    return cache
