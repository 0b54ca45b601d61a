"""Finds the bot in what was handed in, and works out how to run one that has no bot.yaml.

It guesses only where one answer is plain. Otherwise it names the candidates.
"""

import posixpath
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from arena.entries import archives, contents, finding, languages, leftovers, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import Manifest
from arena.entries.languages import LANGUAGES, Files, Language
from arena.text import listing, one_line

MAX_NESTING = 3
USUAL_NAMES = ("bot", "main", "__main__", "index", "program")

_NOT_THE_BOT = re.compile(
    r"(^|/)(\.|(node_modules|site-packages|vendor|third_party|tests?|examples?|benches|build|target"
    r"|obj)/|test_|(setup|conftest)\.py$|build\.rs$)|(_test|\.test|Tests?)\.\w+$"
)
_IMPORT = "If each is somebody's hand-in, file them with `arena import`"


class Found(NamedTuple):
    members: list[Member]
    manifest: Member | Manifest
    """The bot.yaml, or else what it would say."""
    remarks: tuple[str, ...] = ()
    """How the entry was understood, where that is not plain from its form."""


class _Main(NamedTuple):
    depth: int
    unusual: bool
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
            return Found(
                [*found.members, *more.values()], found.manifest, (*remarks, *found.remarks)
            )
        # Such as a requirements.txt that was uploaded with the archive, and not in it.
        beside += [
            m for m in members if m.path != found.path and not finding.is_document(m.path, "-")
        ]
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
        files = [m for m in files if not finding.is_aside(PurePosixPath(m.path), is_folder=False)]
    for member in files:
        if member.path.lower() in contents.MANIFESTS:
            return Found(members, member)
    if len(files) != 1:
        return None
    path = files[0].path
    if language := languages.of_script(path):
        return Found(members, language.manifest(path, {}))
    return (
        Found(members, Manifest((f"./{path}",))) if contents.is_program(files[0].head()) else None
    )


def _by_looking(members: list[Member]) -> Found | Member:
    """A Member is the archive to look into next."""
    own = _as_meant(leftovers.without(members))
    contents.require_room(own)
    files = _authored(own)
    stated = [path for path in files if finding.is_manifest(posixpath.basename(path))]
    depth = min((path.count("/") for path in stated), default=contents.MAX_DEPTH + 1)
    best = [each for each in _best(files) if each.depth < depth]
    packed = [member for path, member in files.items() if archives.is_archive(path)]
    if stated and not best:
        return _at_manifest(members, [path for path in stated if path.count("/") == depth])
    if len(packed) > 1 and all(each.unusual for each in best):
        raise _several([member.path for member in packed])
    if packed and not best:
        return packed[0]
    best = best or _last_resort(files)
    if len(best) > 1:
        raise _unclear([each.path for each in best])
    if best:
        return _from_main(own, best[0])
    programs = [p for p, m in files.items() if m.executable and contents.is_program(m.head())]
    if len(programs) > 1:
        raise _unclear(programs)
    if not programs:
        raise BrokenEntry(finding.why_no_bot([member.path for member in members]))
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
    files = {member.path: member for member in members if member.link is None}
    return (
        files if len(files) == 1 else {p: m for p, m in files.items() if not _NOT_THE_BOT.search(p)}
    )


def _best(files: Files) -> list[_Main]:
    """Of the projects and main files: the nearest to the top, and then the usually named."""
    found = []
    for language in LANGUAGES:
        projects = language.projects(files)
        found += [_Main(path.count("/"), False, path, language) for path in projects]
        found += [_main(path, language) for path in ([] if projects else language.mains(files))]
    least = min((each[:2] for each in found), default=None)
    return [each for each in found if each[:2] == least]


def _last_resort(files: Files) -> list[_Main]:
    """No file looks like a program's start. One is tried, so that its own error can be shown."""
    found = [_main(path, each) for each in LANGUAGES for path in each.sources(files)]
    return [each for each in found if not each.unusual] or found


def _main(path: str, language: Language) -> _Main:
    usual = PurePosixPath(path).stem.lower() in USUAL_NAMES
    return _Main(path.count("/"), not usual, path, language)


def _at_manifest(members: list[Member], paths: list[str]) -> Found:
    folders = sorted({posixpath.dirname(path) for path in paths})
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
        needed = [m.path for m in members if not finding.is_document(m.path, home)]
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
        f"it has no bot.yaml, and {_names(paths)} could each be the bot. Say which in a bot.yaml, "
        f"with a line such as `run: python bot.py`, or leave the others out. {_IMPORT}."
    )


def _several(paths: list[str]) -> BrokenEntry:
    return BrokenEntry(
        f"it holds several bots: {_names(paths)}. {_IMPORT}, or name a folder's bots with /* after "
        "it. Otherwise hand in only one."
    )


def _names(paths: list[str]) -> str:
    return listing([one_line(path, 60) for path in paths])
