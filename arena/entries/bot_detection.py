"""Find the bot in an entry, and work out how to run one that has no bot.yaml.

Detection guesses only if one answer is obvious. Otherwise its error lists the candidates.
"""

import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath
from posixpath import basename, commonpath, dirname
from typing import NamedTuple

from arena.common.text import join_paths, one_line
from arena.entries import archives, build_artifacts, contents, discovery, languages, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import Manifest
from arena.entries.languages import LANGUAGES, Files, Language

MAX_NESTING = 3
USUAL_NAMES = ("bot", "main", "__main__", "index", "program")

_THIRD_PARTY = re.compile(r"(^|/)(\.|(node_modules|site-packages|vendor|third_party)/)")
_NOT_THE_BOT = re.compile(
    rf"{_THIRD_PARTY.pattern}|^examples?/|(_test|\.test|Tests?)\.\w+$"
    r"|(^|/)((tests?|benches|build|target|obj)/|test_|(setup|conftest)\.py$|build\.rs$)"
)
_READS_INPUT = re.compile(rb"[aA]rena|[sS]tdin|System\.in|\bcin\b|scanf|ReadLine|input\(")
# Matches the placeholder program that an IDE puts into each new project.
_HELLO_WORLD = re.compile(rb"Hello,? ([wW]orld|and welcome)")
_IMPORT_ADVICE = "If it is a whole class, file it with `arena import`"


class Result(NamedTuple):
    members: list[Member]
    manifest: Member | Manifest
    """The bot.yaml, or else the detected manifest."""
    remarks: tuple[str, ...] = ()
    """Sentences that say how the entry was interpreted, where that is not obvious."""
    other_bots: tuple[str, ...] = ()
    """The paths of the other bots in the entry."""


class _Candidate(NamedTuple):
    """A possible main file or project. Candidates sort by their first four fields, best first."""

    boilerplate: bool
    depth: int
    unusual: bool
    ignores_input: bool
    path: str
    language: Language


def find(members: list[Member], stack: ExitStack) -> Result:
    """Find the bot among valid members. Nested archives stay open until `stack` closes."""
    remarks: tuple[str, ...] = ()
    siblings: list[Member] = []
    for _ in range(MAX_NESTING + 1):
        members = sources.unwrap(members)
        detected = _detect_at_top(members) or _search(members)
        if isinstance(detected, Result):
            taken = {member.path.split("/")[0] for member in detected.members}
            more = {m.path: m for m in siblings if m.path.split("/")[0] not in taken}
            members = [*detected.members, *more.values()]
            return detected._replace(members=members, remarks=(*remarks, *detected.remarks))
        # Keep what was uploaded beside the archive, such as a requirements.txt.
        others = (member for member in members if member.path != detected.path)
        siblings += [member for member in others if not discovery.is_document(member.path)]
        remarks += (f"The bot is taken from {one_line(detected.path)}.",)
        file = archives.spool(detected.chunks(), stack)
        members = contents.validate(archives.list_members(file, detected.path, stack))
    raise BrokenEntry(
        f"holds archives within archives, past the limit of {MAX_NESTING}. Zip it once."
    )


def _detect_at_top(members: list[Member]) -> Result | None:
    """Detect a bot.yaml at the top, or one runnable file with only documents beside it."""
    files = [member for member in members if member.link is None]
    if len(files) > 1:
        files = [m for m in files if not discovery.is_ignorable(PurePosixPath(m.path), False)]
    for member in files:
        if member.path.lower() in contents.MANIFESTS:
            deeper = [p for p in own_files(members) if discovery.is_manifest(basename(p))]
            return Result(members, member, other_bots=tuple(path for path in deeper if "/" in path))
    if len(files) != 1:
        return None
    path = files[0].path
    if language := languages.script_language(path):
        return Result(members, language.manifest(path, {}))
    is_program = discovery.is_program(path, files[0].head())
    return Result(members, Manifest((f"./{path}",))) if is_program else None


def _search(members: list[Member]) -> Result | Member:
    """Search all files for the bot. Return it, or the archive to search next."""
    own = _strip_txt_suffixes(build_artifacts.exclude(members))
    contents.check_size(own)
    files = own_files(own)
    manifests = [path for path in files if discovery.is_manifest(basename(path))]
    depth = min((path.count("/") for path in manifests), default=contents.MAX_DEPTH + 1)
    mains = _find_candidates(files)
    best = [each for each in mains if each[:4] == mains[0][:4] and each.depth < depth]
    archive_files = [member for path, member in files.items() if archives.is_archive(path)]
    if manifests and not best:
        same_depth = [each.path for each in mains if each.depth == depth and not each.unusual]
        return _from_manifest(members, [p for p in manifests if p.count("/") == depth], same_depth)
    if len(archive_files) > 1 and all(each.unusual for each in best):
        raise _several_bots_error([member.path for member in archive_files])
    if archive_files and not best:
        return archive_files[0]
    best = best or _fallback_candidates(files)
    if len(best) > 1:
        raise _ambiguous_error([each.path for each in best])
    if best:
        other_bots = [each.path for each in mains if each != best[0] and not each.boilerplate]
        return _from_main(own, best[0])._replace(other_bots=(*other_bots, *manifests))
    programs = [p for p, m in files.items() if discovery.is_program(p, m.head())]
    programs = [path for path in programs if files[path].executable] or programs
    if len(programs) > 1:
        raise _ambiguous_error(programs)
    if not programs:
        raise BrokenEntry(discovery.explain_no_bot([member.path for member in members]))
    return Result(own, Manifest((f"./{programs[0]}",)), (_main_remark(programs[0]),))


def _strip_txt_suffixes(members: list[Member]) -> list[Member]:
    """Rename bot.py.txt, as Notepad saves it, to bot.py."""
    paths = {member.path for member in members}
    texts = {path for path in paths if path.lower().endswith(".txt") and path[:-4] not in paths}
    misnamed = {path for path in texts if languages.source_language(path[:-4])}
    return [replace(m, path=m.path[:-4]) if m.path in misnamed else m for m in members]


def own_files(members: list[Member]) -> Files:
    """Return the files without tests, examples and third-party code, unless no source is left."""
    files = {member.path: member for member in members if member.link is None}
    own = {path: member for path, member in files.items() if not _NOT_THE_BOT.search(path)}
    has_bot = any(languages.source_language(p) or discovery.is_manifest(basename(p)) for p in own)
    return own if has_bot else {p: m for p, m in files.items() if not _THIRD_PARTY.search(p)}


def _find_candidates(files: Files) -> list[_Candidate]:
    """Return the projects and the main files, the likeliest first."""
    candidates = []
    for language in LANGUAGES:
        projects = language.projects(files)
        candidates += [_Candidate(False, p.count("/"), False, False, p, language) for p in projects]
        if not projects:
            candidates += [_rank(files[path], language) for path in language.mains(files)]
    return sorted(candidates, key=lambda each: each[:4])


def _fallback_candidates(files: Files) -> list[_Candidate]:
    """Return sources to try when none looks like a main file, so that its error can be shown."""
    candidates = [_rank(Member(path), each) for each in LANGUAGES for path in each.sources(files)]
    return [each for each in candidates if not each.unusual] or candidates


def _rank(source: Member, language: Language) -> _Candidate:
    path, text = source.path, source.head()
    unusual = PurePosixPath(path).stem.lower() not in USUAL_NAMES
    ignores_input = not _READS_INPUT.search(text)
    boilerplate = ignores_input and bool(_HELLO_WORLD.search(text))
    return _Candidate(boilerplate, path.count("/"), unusual, ignores_input, path, language)


def _from_manifest(members: list[Member], paths: list[str], mains: list[str]) -> Result:
    """Use a nested bot.yaml. Raise if another folder has an equally deep bot."""
    folders = sorted({dirname(path) for path in (*paths, *mains)})
    if len(folders) > 1:
        raise _several_bots_error(folders)
    members = contents.members_under(members, folders[0])
    manifest = next(m for m in members if m.path == basename(paths[0]))
    return Result(members, manifest, (f"{one_line(paths[0])} is taken for its bot.yaml.",))


def _from_main(members: list[Member], main: _Candidate) -> Result:
    """Use a main file. The root is its project's folder, or the top one with non-document files."""
    root = dirname(main.path)
    files = own_files(members)
    # Widen the root for loose sources, or for a project that refers to a sibling project.
    if main.path not in main.language.projects(files) or b'"..' in files[main.path].head():
        needed = [m.path for m in members if not discovery.is_document(m.path)]
        root = commonpath([root, *map(dirname, needed)])
    members = contents.members_under(members, root)
    files = {member.path: member for member in contents.members_under(files.values(), root)}
    manifest = main.language.manifest(main.path.removeprefix(f"{root}/"), files)
    return Result(members, manifest, (_main_remark(main.path, f"{main.language.title} program"),))


def _main_remark(path: str, kind: str = "program") -> str:
    return f"It has no bot.yaml, so {one_line(path)} is taken for the {kind} to run."


def _ambiguous_error(paths: list[str]) -> BrokenEntry:
    if len({path.split("/")[0] for path in paths if "/" in path}) == len(paths):
        return _several_bots_error(paths)
    return BrokenEntry(
        f"it has no bot.yaml, and {join_paths(paths)} could each be the bot. Leave the others "
        f"out, or add a bot.yaml that says what to run. {_IMPORT_ADVICE}."
    )


def _several_bots_error(paths: list[str]) -> BrokenEntry:
    return BrokenEntry(
        f"it holds several bots: {join_paths(paths)}. {_IMPORT_ADVICE}, or name a folder's "
        "bots with /* after it. Otherwise hand in only one."
    )
