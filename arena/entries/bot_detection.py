"""Finds the bot in what was handed in, and works out how to run one that has no bot.yaml.

It guesses only where one answer is plain. Otherwise it names the candidates.
"""

import posixpath
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from arena.common.text import listing, one_line
from arena.entries import (
    archives,
    build_artifacts,
    contents,
    discovery,
    languages,
    sources,
    windows_paths,
)
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import Manifest
from arena.entries.languages import LANGUAGES, Files, Language

MAX_NESTING = 3
USUAL_NAMES = ("bot", "main", "__main__", "index", "program")

_NOT_ITS_OWN = re.compile(r"(^|/)(\.|(node_modules|site-packages|vendor|third_party)/)")
_NOT_THE_BOT = re.compile(
    rf"{_NOT_ITS_OWN.pattern}|^examples?/|(_test|\.test|Tests?)\.\w+$"
    r"|(^|/)((tests?|benches|build|target|obj)/|test_|(setup|conftest)\.py$|build\.rs$)"
)
_LISTENS = re.compile(rb"[aA]rena|[sS]tdin|System\.in|\bcin\b|scanf|ReadLine|input\(")
# An IDE puts such a program into each new project.
_GREETING = re.compile(rb"Hello,? ([wW]orld|and welcome)")
_IMPORT = "If it is a whole class, file it with `arena import`"


class Found(NamedTuple):
    members: list[Member]
    manifest: Member | Manifest
    """The bot.yaml, or else what it would say."""
    remarks: tuple[str, ...] = ()
    """How the entry was understood, where that is not plain from its form."""
    rivals: tuple[str, ...] = ()
    """The other bots in it."""


class _Main(NamedTuple):
    """The lower its first four fields, the likelier it is the bot's."""

    boilerplate: bool
    depth: int
    unusual: bool
    deaf: bool
    path: str
    language: Language


def find(members: list[Member], held: ExitStack) -> Found:
    """`members` are sound. Archives among them stay open as long as `held` does."""
    remarks: tuple[str, ...] = ()
    beside: list[Member] = []
    for _ in range(MAX_NESTING + 1):
        members = sources.unwrapped(members)
        found = _as_it_lies(members) or _by_looking(members)
        if isinstance(found, Found):
            taken = {member.path.split("/")[0] for member in found.members}
            more = {m.path: m for m in beside if m.path.split("/")[0] not in taken}
            members = [*found.members, *more.values()]
            return found._replace(members=members, remarks=(*remarks, *found.remarks))
        # Such as a requirements.txt that was uploaded with the archive, and not in it.
        beside += [m for m in members if m.path != found.path and not discovery.is_document(m.path)]
        remarks += (f"The bot is taken from {one_line(found.path)}.",)
        file = archives.spooled(found.chunks(), held)
        members = contents.sound(archives.listed(file, found.path, held))
    raise BrokenEntry(
        f"holds archives within archives, past the limit of {MAX_NESTING}. Zip it once."
    )


def _as_it_lies(members: list[Member]) -> Found | None:
    """A bot.yaml at the top, or one file that runs with nothing beside it but reading matter."""
    files = [member for member in members if member.link is None]
    if len(files) > 1:
        files = [m for m in files if not discovery.is_aside(PurePosixPath(m.path), is_folder=False)]
    for member in files:
        if member.path.lower() in contents.MANIFESTS:
            deeper = [p for p in _authored(members) if discovery.is_manifest(posixpath.basename(p))]
            return Found(members, member, rivals=tuple(path for path in deeper if "/" in path))
    if len(files) != 1:
        return None
    path = files[0].path
    if language := languages.of_script(path):
        return Found(members, language.manifest(path, {}))
    return Found(members, Manifest((f"./{path}",))) if _is_program(files[0]) else None


def _is_program(file: Member) -> bool:
    return contents.is_program(file.head()) or windows_paths.is_local_program(file.path)


def _by_looking(members: list[Member]) -> Found | Member:
    """A Member is the archive to look into next."""
    own = _as_meant(build_artifacts.without(members))
    contents.require_room(own)
    files = _authored(own)
    stated = [path for path in files if discovery.is_manifest(posixpath.basename(path))]
    depth = min((path.count("/") for path in stated), default=contents.MAX_DEPTH + 1)
    mains = _mains(files)
    best = [each for each in mains if each[:4] == mains[0][:4] and each.depth < depth]
    packed = [member for path, member in files.items() if archives.is_archive(path)]
    if stated and not best:
        level = [each.path for each in mains if each.depth == depth and not each.unusual]
        return _at_manifest(members, [path for path in stated if path.count("/") == depth], level)
    if len(packed) > 1 and all(each.unusual for each in best):
        raise _several([member.path for member in packed])
    if packed and not best:
        return packed[0]
    best = best or _last_resort(files)
    if len(best) > 1:
        raise _unclear([each.path for each in best])
    if best:
        rivals = [each.path for each in mains if each != best[0] and not each.boilerplate]
        return _from_main(own, best[0])._replace(rivals=(*rivals, *stated))
    programs = [p for p, m in files.items() if _is_program(m)]
    programs = [path for path in programs if files[path].executable] or programs
    if len(programs) > 1:
        raise _unclear(programs)
    if not programs:
        raise BrokenEntry(discovery.why_no_bot([member.path for member in members]))
    return Found(own, Manifest((f"./{programs[0]}",)), (_taken_for_main(programs[0]),))


def _as_meant(members: list[Member]) -> list[Member]:
    """Notepad saves bot.py as bot.py.txt."""
    paths = {member.path for member in members}
    return [
        replace(m, path=m.path[:-4])
        if m.path.lower().endswith(".txt")
        and languages.of_source(m.path[:-4])
        and m.path[:-4] not in paths
        else m
        for m in members
    ]


def _authored(members: list[Member]) -> Files:
    """Less tests, examples and other people's code, unless there is no other source."""
    files = {member.path: member for member in members if member.link is None}
    own = {path: member for path, member in files.items() if not _NOT_THE_BOT.search(path)}
    has_bot = any(
        languages.of_source(p) or discovery.is_manifest(posixpath.basename(p)) for p in own
    )
    return own if has_bot else {p: m for p, m in files.items() if not _NOT_ITS_OWN.search(p)}


def _mains(files: Files) -> list[_Main]:
    """The projects and the main files, the likeliest first."""
    found = []
    for language in LANGUAGES:
        projects = language.projects(files)
        found += [_Main(False, path.count("/"), False, False, path, language) for path in projects]
        found += [
            _main(files[path], language) for path in ([] if projects else language.mains(files))
        ]
    return sorted(found, key=lambda each: each[:4])


def _last_resort(files: Files) -> list[_Main]:
    """No file looks like a program's start. One is tried, so that its own error can be shown."""
    found = [_main(Member(path), each) for each in LANGUAGES for path in each.sources(files)]
    return [each for each in found if not each.unusual] or found


def _main(source: Member, language: Language) -> _Main:
    text = source.head()
    usual, deaf = PurePosixPath(source.path).stem.lower() in USUAL_NAMES, not _LISTENS.search(text)
    boilerplate = deaf and bool(_GREETING.search(text))
    return _Main(boilerplate, source.path.count("/"), not usual, deaf, source.path, language)


def _at_manifest(members: list[Member], paths: list[str], mains: list[str]) -> Found:
    """`mains` lie as deep as these, and so may be a bot beside a copy of the starter."""
    folders = sorted({posixpath.dirname(path) for path in (*paths, *mains)})
    if len(folders) > 1:
        raise _several(folders)
    members = contents.inside(members, folders[0])
    stated = next(m for m in members if m.path == posixpath.basename(paths[0]))
    return Found(members, stated, (f"{one_line(paths[0])} is taken for its bot.yaml.",))


def _from_main(members: list[Member], main: _Main) -> Found:
    """The bot's folder is its project's, or else the first that holds more than documents."""
    home = posixpath.dirname(main.path)
    files = _authored(members)
    # A project may refer to one that lies beside it.
    if main.path not in main.language.projects(files) or b'"..' in files[main.path].head():
        needed = [m.path for m in members if not discovery.is_document(m.path)]
        home = posixpath.commonpath([home, *map(posixpath.dirname, needed)])
    members = contents.inside(members, home)
    files = {member.path: member for member in contents.inside(files.values(), home)}
    manifest = main.language.manifest(main.path.removeprefix(f"{home}/"), files)
    return Found(members, manifest, (_taken_for_main(main.path, f"{main.language.title} program"),))


def _taken_for_main(path: str, kind: str = "program") -> str:
    return f"It has no bot.yaml, so {one_line(path)} is taken for the {kind} to run."


def _unclear(paths: list[str]) -> BrokenEntry:
    if len({path.split("/")[0] for path in paths if "/" in path}) == len(paths):
        return _several(paths)
    return BrokenEntry(
        f"it has no bot.yaml, and {_names(paths)} could each be the bot. Leave the others out, or "
        f"add a bot.yaml that says what to run. {_IMPORT}."
    )


def _several(paths: list[str]) -> BrokenEntry:
    return BrokenEntry(
        f"it holds several bots: {_names(paths)}. {_IMPORT}, or name a folder's bots with /* after "
        "it. Otherwise hand in only one."
    )


def _names(paths: list[str]) -> str:
    return listing([one_line(path, 60) for path in paths])
