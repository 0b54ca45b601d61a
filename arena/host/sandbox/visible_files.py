"""What a sandboxed program sees of this machine's files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
_SYSTEM_SETTINGS = ("ld.so.*", "alternatives", "ssl/openssl.cnf", "mime.types")


class View(NamedTuple):
    shown: tuple[str, ...]
    """Beside the system's folders. None lies in another."""
    hidden: tuple[Path, ...]
    """With no link in their paths. None lies in another."""
    search_path: tuple[str, ...]
    empty: tuple[str, ...] = ()
    """Folders that must exist, though their contents stay hidden."""


def view_of(paths: Iterable[str], hidden: Iterable[Path], search_path: Sequence[str]) -> View:
    settings = [str(path) for pattern in _SYSTEM_SETTINGS for path in Path("/etc").glob(pattern)]
    shown: list[str] = []
    for path in sorted(filter(os.path.exists, {*paths, *settings})):
        if not shows(shown, path):
            shown.append(path)
    holders = set(map(os.path.dirname, shown))
    seen = tuple(each for each in search_path if shows(shown, each) or each in holders)
    covered: list[Path] = []
    for private in sorted(filter(os.path.exists, hidden)):
        if not (covered and private.is_relative_to(covered[-1])):
            covered.append(private)
    return View(tuple(shown), tuple(covered), seen)


def all_but_the_hidden(view: View) -> Iterator[str]:
    """For a sandbox that can only allow: a folder with something hidden gives way to its parts."""
    hidden = set(view.hidden)
    holders = {folder for path in hidden for folder in path.parents}
    waiting = [*{Path(path).resolve() for path in (*SYSTEM_FOLDERS, *view.shown)}]
    for path in waiting:
        if path in holders:
            # What a link leads to is shown, or not, on its own account.
            with suppress(PermissionError):
                waiting += [each for each in path.iterdir() if not each.is_symlink()]
        elif path not in hidden:
            yield str(path)


def shows(shown: Sequence[str], path: str) -> bool:
    return any(Path(path).is_relative_to(root) for root in (*SYSTEM_FOLDERS, *shown))
