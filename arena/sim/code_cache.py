"""Keep compiled code on disk, in the folder that arena names for a bot or else in the user's cache.

The files are pickles, so a bot loads only those that its own build wrote.
"""

import os
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba

from arena.sdk.trial_deal import COMPILED_VARIABLE, TRIAL_VARIABLE, USED

_KEPT_S = 30 * 24 * 3600


def enable(dispatcher: Any) -> None:
    """Make a dispatcher from `linking.link` load and save its code. Others keep Numba's default."""
    if TRIAL_VARIABLE in os.environ:
        (_folder() / f"{dispatcher.py_func.__qualname__}{USED}").write_bytes(b"")
    config: Any = numba.config
    usual, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.Locator"
    try:
        dispatcher.enable_caching()
    finally:
        config.CACHE_LOCATOR_CLASSES = usual


class Locator:
    """Tell Numba where to keep code. Its name includes its content's hash, so needs no stamp."""

    @classmethod
    def from_function(cls, function: FunctionType, file: str) -> "Locator":
        return cls()

    def get_cache_path(self) -> str:
        return str(_folder())

    def ensure_cache_path(self) -> None:
        _folder().mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return ""

    def get_disambiguator(self) -> str:
        return str(numba.__version__)


@cache
def _folder() -> Path:
    """Return the cache's folder or, if that is read-only, a temporary one that links to it."""
    folder = Path(os.environ.get(COMPILED_VARIABLE) or _user_folder()).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        # Numba can't read a cache without being able to write to it.
        links = Path(tempfile.mkdtemp(prefix="arena-compiled-"))
        with suppress(OSError):
            for path in folder.glob("*.nb?"):
                (links / path.name).symlink_to(path)
        return links
    return folder


def _user_folder() -> Path:
    """Return the folder for code that is compiled outside a bot, after deleting its old files."""
    # A bot's copy of the SDK lacks this module.
    from arena.common.user_cache import user_cache

    folder = user_cache() / "compiled"
    with suppress(OSError):
        for path in folder.iterdir():
            if time.time() - path.stat().st_mtime > _KEPT_S:
                path.unlink()
    return folder
