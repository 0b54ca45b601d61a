"""Packs a bot into a reproducible zip, and files it in a competition folder."""

import fcntl
import itertools
import json
import os
import re
import shutil
import stat
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from arena.config import manifests
from arena.config.lineup import Entry
from arena.config.manifests import Manifest
from arena.entries import builtin, contents
from arena.entries.contents import BrokenEntry, Member
from arena.errors import InputError
from arena.host.os import is_mine
from arena.text import one_line, safe_name

ENTRIES = "entries"
REPLACED = "replaced"
CONFIG = "config.yaml"


@dataclass(frozen=True)
class Filed:
    path: Path
    aside: list[Path]


def pack(
    candidate: Entry, target: Path, private: Collection[Path], name: str = "", author: str = ""
) -> Manifest:
    """The zip's bytes follow from the files' names, contents and run bits alone."""
    with contents.listing(candidate.source, private) as members:
        manifest = manifests.read_manifest(candidate.source, members)
        if name or author:
            manifest = replace(
                manifest,
                name=manifests.tidy_name(name) or candidate.name,
                author=one_line(author) or manifest.author,
            )
            members = [m for m in members if m.path.lower() not in contents.MANIFESTS]
            members = sorted([*members, _as_member(manifest)], key=lambda member: member.path)
        if problem := manifests.name_problem(manifest.name or candidate.name):
            raise BrokenEntry(problem)
        with zipfile.ZipFile(target, "w") as archive:
            for member in members:
                _add(archive, member)
    return manifest


def _as_member(manifest: Manifest) -> Member:
    fields = {key: value for key, value in asdict(manifest).items() if value}
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
    data = "".join(lines).encode(errors="replace")
    return Member("bot.yaml", len(data), False, None, lambda: iter([data]))


def _add(archive: zipfile.ZipFile, member: Member) -> None:
    if "\\" in member.path or one_line(member.path, 1000) != member.path:
        raise BrokenEntry(f"a zip can't hold the name {one_line(member.path)}. Rename that file.")
    info = zipfile.ZipInfo(member.path)
    kind = stat.S_IFREG if member.link is None else stat.S_IFLNK
    info.external_attr = (kind | (0o755 if member.executable else 0o644)) << 16
    info.compress_type, info.create_system = zipfile.ZIP_DEFLATED, 3
    with archive.open(info, "w") as file:
        file.writelines(member.chunks() if member.link is None else [os.fsencode(member.link)])


def require_competition(path: Path) -> None:
    if not (path / CONFIG).is_file():
        raise InputError(
            f"{path} is not a competition folder: it has no {CONFIG}. Give the folder that "
            "`arena init` made, or FILE.zip to write only the zip."
        )


def file_entry(
    packed: Path, name: str, manifest: Manifest, competition: Path, take_over: bool
) -> Filed:
    """A run sees the old entry or the new one, never a part of either."""
    if name.lower() in builtin.NAMES or re.fullmatch(r"(house|field)-\d+", name):
        raise InputError(f"The name {name} is a built-in bot's. Choose another with --name.")
    entries = competition / ENTRIES
    entries.mkdir(exist_ok=True)
    with _locked(entries):
        present = {path: _identity(path) for path in entries.iterdir() if _counts(path)}
        earlier = [p for p, other in present.items() if other.name.casefold() == name.casefold()]
        for path in earlier:
            if not take_over:
                _require_same_author(path, present[path], manifest.author)
        taken = {path.stem.casefold() for path in present if path not in earlier}
        # With no name in a bot.yaml, the file's name is the bot's.
        target = entries / f"{safe_name(name, taken) if manifest.name else name}.zip"
        if target in present and target not in earlier:
            raise InputError(f"{target} is another bot's file. Choose a name with --name.")
        if earlier == [target] and target.read_bytes() == packed.read_bytes():
            return Filed(target, [])
        aside = [_free_name(competition / REPLACED, path) for path in earlier]
        for path, kept in zip(earlier, aside, strict=True):
            if path == target:
                shutil.copyfile(path, kept)
        put(packed, target)
        for path, kept in zip(earlier, aside, strict=True):
            if path != target and not (path.exists() and path.samefile(target)):
                shutil.move(path, kept)
    return Filed(target, aside)


def put(packed: Path, target: Path) -> None:
    draft = target.with_name(f".{os.getpid()}-{os.urandom(4).hex()}.part")
    try:
        with packed.open("rb") as source, draft.open("xb") as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            os.fsync(copy.fileno())
        draft.chmod(0o644)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _counts(path: Path) -> bool:
    return not manifests.is_no_entry(path) and manifests.is_entry(path)


def _identity(path: Path) -> Manifest:
    manifest = Manifest(())
    with suppress(BrokenEntry), contents.listing(path) as members:
        manifest = manifests.read_manifest(path, members)
    return replace(
        manifest, name=manifest.name or manifests.tidy_name(manifests.default_name(path))
    )


def _require_same_author(path: Path, earlier: Manifest, author: str) -> None:
    if earlier.author or author:
        same = earlier.author.casefold().split() == author.casefold().split()
    else:
        same = is_mine(path)
    if not same:
        holder = earlier.author or "someone who gave no author"
        raise InputError(
            f"The name {earlier.name} is taken by {holder} ({path}). "
            "Choose another with --name or, if that entry is yours to replace, add --take-over."
        )


def _free_name(parent: Path, path: Path) -> Path:
    with suppress(FileExistsError):
        parent.mkdir()
        # On a shared drive, whoever may file an entry must be able to put one aside.
        shutil.copymode(path.parent, parent)
    names = (parent / f"{path.stem}.{number}{path.suffix}" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def _locked(entries: Path) -> Iterator[None]:
    descriptor = os.open(entries, os.O_RDONLY)
    try:
        # Some shared drives have no locks. The file's own replacement is atomic even there.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
