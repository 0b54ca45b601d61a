"""Repair mistakes that only Windows or macOS tolerates, where that is safe and unambiguous.

The submitted files and their hash are not changed.
"""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from arena.common.text import one_line
from arena.entries import languages
from arena.entries.contents import Member, looks_executable
from arena.entries.entry import Manifest

_SHELLS = ("sh", "bash", "dash", "zsh")


def fix_letter_case(manifest: Manifest, members: list[Member]) -> Manifest:
    """Correct the letter case of the source files that the commands name."""
    paths = {member.path for member in members}
    by_folded_path = defaultdict(list)
    for path in paths:
        if languages.source_language(path) or path.endswith(".sh"):
            by_folded_path[_fold_path(path)].append(path)
    changes = {}
    words = *manifest.build, *manifest.run
    for word in words:
        matches = [path for path in by_folded_path.get(_fold_path(word), []) if path not in words]
        if len(matches) == 1 and posixpath.normpath(word) not in paths:
            changes[word] = "./" * word.startswith(".") + matches[0]
    return replace(
        manifest,
        run=tuple(changes.get(word, word) for word in manifest.run),
        build=tuple(changes.get(word, word) for word in manifest.build),
        remarks=tuple(f"{one_line(a)} is taken to mean {one_line(b)}." for a, b in changes.items()),
    )


def fix_execute_permissions(
    members: list[Member], folder: Path, commands: Iterable[Sequence[str]]
) -> None:
    """Restore executable bits in the working copy. A zip or a copy from Windows loses them."""
    started = {posixpath.normpath(words[0]) for words in commands if words and "/" in words[0]}
    for member in members:
        if member.link is None and not member.executable:
            start = _read_start(folder / member.path)
            is_started_text = member.path in started and b"\0" not in start
            if is_started_text or looks_executable(member.path, start):
                (folder / member.path).chmod(0o755)


def fix_line_ends(members: list[Member], folder: Path, commands: Iterable[Sequence[str]]) -> None:
    """Give scripts in the working copy Unix line ends, without which no shell runs them."""
    scripts = {posixpath.normpath(w) for words in commands if _is_shell(words) for w in words[1:]}
    for member in members:
        for_a_shell = member.path in scripts or member.path.endswith(".sh")
        if member.link is None and (for_a_shell or _read_start(folder / member.path)[:2] == b"#!"):
            text = member.head()
            is_whole_text = len(text) == member.size and b"\0" not in text
            if is_whole_text and text.split(b"\n", 1)[0].endswith(b"\r"):
                repaired = text.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
                (folder / member.path).write_bytes(repaired)


def _read_start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def _fold_path(path: str) -> str:
    return posixpath.normpath(path).casefold()


def _is_shell(words: Sequence[str]) -> bool:
    return bool(words) and os.path.basename(words[0]) in _SHELLS
