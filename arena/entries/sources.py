"""List the files of an entry's source, which may be a file, a folder or an archive."""

import os
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from arena.common.disk import is_clutter
from arena.entries import archives, contents
from arena.entries.contents import BrokenEntry, Member
from arena.entries.languages import script_language


def list_unchecked(
    source: Path, stack: ExitStack, private: Collection[Path] = (), entries: int = 1
) -> list[Member]:
    """List a source without checks. Ignore clutter, environments, runs and `private` real paths.

    The members are readable until `stack` closes. A source may be as large as this many `entries`.
    """
    name, is_link, source = source.name, contents.is_link(source), Path(os.path.realpath(source))
    if is_link and any(source.is_relative_to(path) for path in private):
        raise BrokenEntry("is a link to the config or the results. Enter the bot's own files.")
    if source.is_dir():
        return contents.walk(source, lambda path: _is_excluded(path, private), entries)
    member = contents.member_from_disk(source, name)
    if member.problem or not archives.is_archive(name):
        return [member]
    with contents.reading(name):
        file = stack.enter_context(source.open("rb"))
    return archives.list_members(file, name, stack, entries)


def list_checked(source: Path, stack: ExitStack, private: Collection[Path] = ()) -> list[Member]:
    """List and check all of a source's files, without searching for the bot among them."""
    members = contents.validate(list_unchecked(source, stack, private))
    return contents.check_tree(members if source.is_dir() else unwrap(members))


def digest(source: Path, private: Collection[Path] = ()) -> str:
    """Return the hash of all of a source's files, or "" if they can't be read."""
    with suppress(BrokenEntry), ExitStack() as stack:
        return contents.digest(contents.hash_files(list_checked(source, stack, private)))
    return ""


def default_name(source: Path) -> str:
    return source.name if source.is_dir() else strip_suffix(source.name)


def strip_suffix(name: str) -> str:
    """Return a name without its suffix, which may be double, as in owl.tar.gz and owl.py.txt."""
    stem = archives.strip_suffix(name)
    is_doubled = name.lower().endswith(".txt") and script_language(stem)
    return archives.strip_suffix(stem) if is_doubled else stem


def unwrap(members: list[Member]) -> list[Member]:
    """Strip any top-level folders that wrap all the other files."""
    while len({m.path.split("/")[0] for m in members}) == 1 and all("/" in m.path for m in members):
        members = contents.members_under(members, members[0].path.split("/")[0])
    return members


def _is_excluded(path: Path, private: Collection[Path]) -> bool:
    marked = any(os.path.exists(path / mark) for mark in contents.EXCLUSION_MARKERS)
    return is_clutter(path.name) or path in private or marked
