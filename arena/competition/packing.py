"""Pack a bot into a reproducible zip: the same files always give the same zip."""

import json
import os
import posixpath
import re
import stat
import zipfile
from collections.abc import Collection
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from arena.common import disk
from arena.common.limits import MB
from arena.common.text import one_line
from arena.config import entry_loading
from arena.entries import languages, sources
from arena.entries.contents import BrokenEntry, Member, looks_executable
from arena.entries.discovery import is_document, is_manifest
from arena.entries.entry import Entry, Manifest, name_problem, tidy_name

MAX_UNCOMPRESSED_BYTES = MB * 3 // 4
"""An entry up to this size is not compressed, since zlib and zlib-ng deflate to different bytes.
It fits the lowest limit that a site can set on uploads."""
# A zip's first header, with the time that arena gives every file: the start of 1980.
_WRITTEN_BY_ARENA = re.compile(rb"PK\x03\x04.{6}\x00\x00\x21\x00", re.DOTALL)


def pack(
    entry: Entry, target: Path, private: Collection[Path], name: str = "", author: str = ""
) -> Manifest:
    """Write the entry's zip and return its manifest. A `name` or `author` goes into bot.yaml."""
    private = {*private, *_find_earlier_zips(entry.source, private)}
    with entry_loading.open_entry(entry.source, private) as (members, manifest):
        if name or author:
            name, author = tidy_name(name) or entry.name, one_line(author) or manifest.author
            manifest = replace(manifest, name=name, author=author)
            members = [m for m in members if not is_manifest(m.path)]
            members = sorted([*members, _manifest_member(manifest)], key=lambda member: member.path)
        if problem := name_problem(manifest.name or entry.name):
            raise BrokenEntry(problem)
        write_zip(members, target)
    return manifest


def _find_earlier_zips(folder: Path, private: Collection[Path]) -> list[Path]:
    """Find the zips in a bot's folder that arena has packed from that same folder.

    Such a zip has arena's fixed timestamp, and shares a source or manifest path with the folder.
    """
    if not folder.is_dir():
        return []
    with ExitStack() as stack:
        files = [member for member in sources.list_unchecked(folder, stack, private) if member.size]
        code = {m.path for m in files if is_manifest(m.path) or languages.source_language(m.path)}
        zips = []
        for member in files:
            if member.path.lower().endswith(".zip") and _WRITTEN_BY_ARENA.match(member.head()):
                path = folder.resolve() / member.path
                with suppress(BrokenEntry):
                    if code & {each.path for each in sources.list_unchecked(path, stack)}:
                        zips.append(path)
        return zips


def write_zip(members: list[Member], target: Path) -> None:
    small = sum(member.size for member in members if member.link is None) <= MAX_UNCOMPRESSED_BYTES
    with disk.writing(target), zipfile.ZipFile(target, "w") as archive:
        for member in members:
            path, link = member.path, member.link
            if "\\" in path or one_line(path, 1000) != path:
                raise BrokenEntry(f"a zip can't hold the name {one_line(path)}. Rename that file.")
            info = zipfile.ZipInfo(path)
            kind = stat.S_IFREG if link is None else stat.S_IFLNK
            info.external_attr = (kind | (0o755 if _is_executable(member) else 0o644)) << 16
            info.compress_type = zipfile.ZIP_STORED if small else zipfile.ZIP_DEFLATED
            info.create_system = 3  # Unix, on every platform.
            with archive.open(info, "w") as file:
                file.writelines(member.chunks() if link is None else [os.fsencode(link)])


def _manifest_member(manifest: Manifest) -> Member:
    fields = {key: value for key in entry_loading.KEYS if (value := getattr(manifest, key))}
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
    data = "".join(lines).encode(errors="replace")
    return Member("bot.yaml", len(data), False, None, lambda: iter([data]))


def _is_executable(member: Member) -> bool:
    """Tell whether a file gets the executable bit in the zip.

    Windows has no such bits, and WSL shows one on each of its files. So a file's own bit counts
    only where nothing else can tell, as for a script with no suffix or #!.
    """
    if member.link is not None or looks_executable(member.path, member.head()):
        return True
    name = posixpath.basename(member.path).lower()
    may_be_a_script = not ("." in name or name.endswith("makefile") or is_document(name))
    return member.executable and may_be_a_script
