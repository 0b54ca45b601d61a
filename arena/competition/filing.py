"""Files a packed bot in a competition folder."""

import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from arena.competition.create import CONFIG, LOCK
from arena.config import manifests
from arena.disk import replacing
from arena.entries import builtin
from arena.entries.entry import Manifest
from arena.entries.finding import is_aside, is_entry
from arena.errors import InputError
from arena.host.os import is_mine
from arena.text import safe_name

ENTRIES = "entries"
REPLACED = "replaced"


@dataclass(frozen=True)
class Filed:
    path: Path
    aside: list[Path]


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
        present = {path: manifests.identify(path) for path in entries.iterdir() if _counts(path)}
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
        with replacing(target, durable=True) as draft:
            shutil.copyfile(packed, draft)
            # The organiser must be able to read it, whatever the entrant's umask.
            draft.chmod(0o644)
        for path, kept in zip(earlier, aside, strict=True):
            if path != target and not (path.exists() and path.samefile(target)):
                shutil.move(path, kept)
    return Filed(target, aside)


def _counts(path: Path) -> bool:
    return not is_aside(path, path.is_dir()) and is_entry(path)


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
    with ExitStack() as held:
        # Some shared drives have no locks. The file's own replacement is atomic even there.
        with suppress(OSError, NotImplementedError):
            held.enter_context(FileLock(entries / LOCK, mode=0o666, fallback_to_soft=False))
        yield
