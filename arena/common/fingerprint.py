"""Hash arena's own source, so that a cache written by a different version is never reused."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_SUFFIXES = (".py", ".html", ".css", ".js")


@cache
def hash_source(*parts: str) -> str:
    """Hash the modules and templates in these files and folders of the package, or all of them.

    A version number is not enough, since a checkout's code changes without a new version.
    """
    digest = hashlib.sha256()
    for root in [_PACKAGE / part for part in parts] or [_PACKAGE]:
        paths = root.rglob("*") if root.is_dir() else [root]
        # Sorted as text, since Windows sorts paths without regard to case.
        for path in sorted((each for each in paths if each.suffix in _SUFFIXES), key=Path.as_posix):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
