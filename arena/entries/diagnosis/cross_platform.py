"""Warn of things that work on the system where a bot is checked, but would fail on another."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena.common.text import one_line
from arena.entries import contents, languages

_ONLY_ON_WINDOWS = re.compile(r"(.*\.(bat|cmd)|(cmd|powershell)(\.exe)?)", re.IGNORECASE)
_QUOTED_NAME = re.compile(rb"""["']([\w ./\\-]{1,200}\.\w{1,10})["']""")
_MAX_SOURCES_READ = 300


def find_windows_problems(folder: Path) -> Iterator[str]:
    """Yield the reasons why a bot, and a run that contains it, can't be used on Windows."""
    members = contents.list_folder(folder)
    if problem := contents.find_windows_problem(members):
        yield f"It can't play on Windows. {problem}"
    elif links := [member.path for member in members if member.link is not None]:
        yield (
            f"It can't play on Windows without Developer Mode, since {one_line(links[0])} is a "
            "link. Put a copy of the file in its place."
        )


def find_linux_problems(folder: Path, commands: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield the mistakes that Windows or macOS tolerates, and the organiser's Linux will not."""
    members = contents.list_folder(folder)
    paths = {member.path for member in members}
    for word in (words[0] for words in commands if words):
        path = posixpath.normpath(word)
        candidates = [word] if path in paths else [word, *paths & {f"{path}.bat", f"{path}.cmd"}]
        for each in filter(_ONLY_ON_WINDOWS.fullmatch, candidates):
            yield (
                f"Only Windows runs {one_line(each)}, and competitions are held on Linux. Name the "
                "program itself in bot.yaml, as in `python bot.py`."
            )
    spellings = {path.casefold(): path for path in paths}
    sources = [member for member in members if languages.source_language(member.path)]
    texts = (source.head() for source in sources[:_MAX_SOURCES_READ])
    names = {name for text in texts for name in _QUOTED_NAME.findall(text)}
    for name in sorted(map(bytes.decode, names)):
        actual_path = spellings.get(posixpath.normpath(re.sub(r"\\+", "/", name)).casefold())
        if actual_path and actual_path != posixpath.normpath(name):
            yield (
                f"Its code names {name}. Linux, where competitions are held, finds that file only "
                f"as {one_line(actual_path)}."
            )


def modification_times(folder: Path) -> set[tuple[str, int]]:
    """Return the path and the modification time of each file."""
    paths = (Path(inner, name) for inner, _, names in os.walk(folder) for name in names)
    return {(path.relative_to(folder).as_posix(), path.lstat().st_mtime_ns) for path in paths}


def find_writes(folder: Path, before: set[tuple[str, int]]) -> Iterator[str]:
    if written := modification_times(folder) - before:
        yield (
            f"It wrote {one_line(min(written)[0])} in its own folder, which a competition's "
            "sandbox refuses. Write in the folder that TMPDIR names or, to log, print to stderr."
        )
