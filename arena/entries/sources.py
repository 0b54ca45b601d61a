"""Lists what a path holds, be it a file, a folder or an archive."""

import os
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from arena.common.disk import is_clutter
from arena.entries import archives, contents
from arena.entries.contents import BrokenEntry, Member
from arena.entries.languages import of_script


def gather(
    source: Path, held: ExitStack, private: Collection[Path] = (), entries: int = 1
) -> list[Member]:
    """Unchecked. Clutter, virtual environments, runs and `private` (real paths) are ignored.

    The members can be read as long as `held` is. A source may be as large as so many `entries`.
    """
    name, linked, source = source.name, contents.is_link(source), Path(os.path.realpath(source))
    if linked and any(source.is_relative_to(path) for path in private):
        raise BrokenEntry("is a link to the config or the results. Enter the bot's own files.")
    if source.is_dir():
        return contents.walk(source, lambda path: _is_left_out(path, private), entries)
    alone = contents.on_disk(source, name)
    if alone.problem or not archives.is_archive(name):
        return [alone]
    with contents.reading(name):
        file = held.enter_context(source.open("rb"))
    return archives.listed(file, name, held, entries)


def whole(source: Path, held: ExitStack, private: Collection[Path] = ()) -> list[Member]:
    """All its files, checked, with no search for the bot among them."""
    members = contents.sound(gather(source, held, private))
    return contents.checked(members if source.is_dir() else unwrapped(members))


def digest(source: Path, private: Collection[Path] = ()) -> str:
    """The hash of the `whole` of it, or nothing if that can't be read."""
    with suppress(BrokenEntry), ExitStack() as held:
        return contents.digest(contents.marks(whole(source, held, private)))
    return ""


def default_name(source: Path) -> str:
    return source.name if source.is_dir() else stem_of(source.name)


def stem_of(name: str) -> str:
    """Less its suffix, which may be two, as in owl.tar.gz and owl.py.txt."""
    stem = archives.stem_of(name)
    return archives.stem_of(stem) if name.lower().endswith(".txt") and of_script(stem) else stem


def unwrapped(members: list[Member]) -> list[Member]:
    """Takes off the folder or folders that hold everything else."""
    while len({m.path.split("/")[0] for m in members}) == 1 and all("/" in m.path for m in members):
        members = contents.inside(members, members[0].path.split("/")[0])
    return members


def _is_left_out(path: Path, private: Collection[Path]) -> bool:
    marked = any(os.path.exists(path / mark) for mark in contents.NO_PART)
    return is_clutter(path.name) or path in private or marked
