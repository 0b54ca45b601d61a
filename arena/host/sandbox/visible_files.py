"""Work out which of this machine's files a sandboxed program can see."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
_SYSTEM_SETTINGS = ("ld.so.*", "alternatives", "ssl/openssl.cnf", "mime.types")


class View(NamedTuple):
    """The part of the file system that a sandboxed program sees."""

    shown: tuple[str, ...]
    """The paths that are visible in addition to the system's folders. None contains another."""
    hidden: tuple[Path, ...]
    """The paths to hide, with symlinks resolved. None contains another."""
    search_path: tuple[str, ...]
    empty: tuple[str, ...] = ()
    """Folders that must exist, though their contents stay hidden."""


def build_view(paths: Iterable[str], hidden: Iterable[Path], search_path: Sequence[str]) -> View:
    settings = [str(path) for pattern in _SYSTEM_SETTINGS for path in Path("/etc").glob(pattern)]
    shown: list[str] = []
    for path in sorted(filter(os.path.exists, {*paths, *settings})):
        if not is_visible(shown, path):
            shown.append(path)
    folders = set(map(os.path.dirname, shown))
    usable = tuple(each for each in search_path if is_visible(shown, each) or each in folders)
    outermost_hidden: list[Path] = []
    for private in sorted(filter(os.path.exists, hidden)):
        if not (outermost_hidden and private.is_relative_to(outermost_hidden[-1])):
            outermost_hidden.append(private)
    return View(tuple(shown), tuple(outermost_hidden), usable)


def list_readable_paths(view: View) -> Iterator[str]:
    """Yield the paths for an allow-list. A folder containing a hidden path is listed by entry."""
    hidden = set(view.hidden)
    parents_to_split = {folder for path in hidden for folder in path.parents}
    pending = [*{Path(path).resolve() for path in (*SYSTEM_FOLDERS, *view.shown)}]
    for path in pending:
        if path in parents_to_split:
            # Skip symlinks, so that a target is visible only if it is listed itself.
            with suppress(PermissionError):
                pending += [each for each in path.iterdir() if not each.is_symlink()]
        elif path not in hidden:
            yield str(path)


def is_visible(shown: Sequence[str], path: str) -> bool:
    return any(Path(path).is_relative_to(root) for root in (*SYSTEM_FOLDERS, *shown))
