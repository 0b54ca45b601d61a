"""Store packed bots in a competition's `entries/`, and keep what they replace in `replaced/`."""

import filecmp
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from msgspec import structs

from arena.common import disk, times
from arena.common.errors import InputError
from arena.common.text import DEVICE, safe_name
from arena.competition import create
from arena.competition.create import EXAMPLE, LOCK
from arena.config import entry_loading
from arena.config.competitions import CONFIG, ENTRIES, REPLACED
from arena.entries import sources
from arena.entries.discovery import is_ignorable, is_stray_copy, may_be_entry
from arena.entries.entry import Manifest, is_reserved, name_key
from arena.host.os import is_own_file
from arena.store import labels
from arena.store.labels import Label
from arena.store.plan import BotVersion, HandIn, SkippedEntry


class Filed(NamedTuple):
    path: Path
    backups: list[Path]


class EntryStore:
    """A competition's entries. A run sees an old entry or the new one, never a part of either."""

    def __init__(self, competition: Path, dry_run: bool) -> None:
        """Read the entries. With `dry_run`, track changes in memory and write nothing."""
        self.folder, self._dry_run = competition / ENTRIES, dry_run
        self.labels = labels.read_all(self.folder)
        paths = sorted(self.folder.iterdir()) if self.folder.is_dir() else []
        self.present = {
            path: entry_loading.identify(path)
            for path in paths
            if not (is_ignorable(path, path.is_dir()) or is_stray_copy(path)) and may_be_entry(path)
        }
        for path, manifest in self.present.items():
            if (label := self.labels.get(path)) and label.person:
                self.present[path] = replace(manifest, name=label.name, author=label.author)

    def find_by_name(self, name: str) -> list[Path]:
        key = name_key(name)
        return [path for path, each in self.present.items() if name_key(each.name) == key]

    def names_in_use(self, ignoring: Path | None = None) -> dict[str, str]:
        """Return the names in use by `name_key`, including those of withdrawn people."""
        known = [(path, each.name) for path, each in self.labels.items() if each.person]
        known += [(path, each.name) for path, each in self.present.items()]
        return {name_key(name): name for path, name in known if path != ignoring}

    def free_path(self, name: str, ignoring: list[Path] | None = None) -> Path:
        owned = (path for path, each in self.labels.items() if each.person and not each.pending)
        reserved = {*self.present, *owned}
        taken = {sources.default_name(path).casefold() for path in reserved - {*(ignoring or ())}}
        return self.folder / f"{safe_name(name, taken)}.zip"

    def put(self, packed: Path, target: Path, label: Label, earlier: list[Path]) -> list[Path]:
        """Store `packed` as `target`, and return the backups of the `earlier` entries.

        The label is written last, so an interrupted call is never taken for a finished one.
        Repeating the call completes it.
        """
        backups = [] if self._dry_run else self._copy_in(packed, target, label)
        self.present[target] = Manifest((), name=label.name, author=label.author)
        for path in earlier:
            # On a case-insensitive file system, two paths may be the same file.
            if path != target and (self._dry_run or not path.samefile(target)):
                backups.append(self.take_out(path))
        for path, old in list(self.labels.items()):
            namesake = old.person == label.person and name_key(old.name) == name_key(label.name)
            if path not in self.present and (path in earlier or namesake):
                self._drop_label(path)
        self.relabel(target, structs.replace(label, pending=False))
        return backups

    def backups(self, path: Path) -> list[Path]:
        """List the files in `replaced/` that were once the entry at `path`."""
        pattern = re.compile(rf"{re.escape(_backup_stem(path))}\.\d+(\..*)?")
        files = self.folder.with_name(REPLACED).glob("*")
        return [each for each in files if pattern.fullmatch(each.name)]

    def relabel(self, path: Path, label: Label) -> None:
        if not self._dry_run and self.labels.get(path) != label:
            self._make_shared_folder(labels.path_of(path).parent)
            labels.write(path, label)
        self.labels[path] = label

    def take_out(self, path: Path) -> Path:
        """Move an entry to `replaced/`. Keep its label, to reserve its name and file name."""
        del self.present[path]
        return path if self._dry_run else self._move_out(path)

    def clear_example(self) -> list[str]:
        """Remove the example that `arena init` wrote, if it is unchanged, and return a remark."""
        path = self.folder.parent / EXAMPLE
        if path not in self.present or path.read_text("utf-8", "replace") != create.read_example():
            return []
        self._drop_label(path)
        self.take_out(path)
        return [f"{EXAMPLE} is nobody's, so it goes to {REPLACED}/."]

    def _drop_label(self, path: Path) -> None:
        if self.labels.pop(path, None) and not self._dry_run:
            disk.remove(labels.path_of(path))

    def _copy_in(self, packed: Path, target: Path, label: Label) -> list[Path]:
        """Copy the zip to `target`, and return the backup of any entry that it replaces."""
        if target.is_file() and filecmp.cmp(packed, target, shallow=False):
            return []
        with disk.replacing(target, durable=True) as draft:
            shutil.copyfile(packed, draft)
            # The organiser must be able to read it, whatever the entrant's umask.
            draft.chmod(0o644)
            backups = [self._back_up(target)] if os.path.lexists(target) else []
            if not target.exists():
                # Write a pending label first, so that the entry never exists without an owner.
                self.relabel(target, structs.replace(label, hash="", pending=True))
        return backups

    def _back_up(self, path: Path) -> Path:
        """Copy an entry to `replaced/`, unless the latest backup is the same."""
        if not path.is_file():
            return self._move_out(path)
        *taken, free = self._backup_names(path)
        if taken and filecmp.cmp(path, taken[-1], shallow=False):
            return taken[-1]
        with disk.replacing(free, durable=True) as draft:
            shutil.copyfile(path, draft)
        return free

    def _move_out(self, path: Path) -> Path:
        *_, free = self._backup_names(path)
        disk.move(path, free)
        return free

    def _backup_names(self, path: Path) -> Iterator[Path]:
        """Yield an entry's numbered names in `replaced/`, up to the first that is free."""
        parent = self._make_shared_folder(self.folder.with_name(REPLACED))
        suffix = path.name.removeprefix(sources.default_name(path))
        for number in itertools.count(1):
            yield (name := parent / f"{_backup_stem(path)}.{number}{suffix}")
            if not os.path.lexists(name):
                return

    def _make_shared_folder(self, folder: Path) -> Path:
        """Make a folder with the mode of `entries/`, so all users of a shared drive can write."""
        folder.mkdir(exist_ok=True)
        with suppress(PermissionError):
            if not os.listdir(folder):
                shutil.copymode(self.folder, folder)
        return folder


def _backup_stem(path: Path) -> str:
    return DEVICE.sub(r"\1_", sources.default_name(path))


@contextmanager
def open_entry_store(competition: Path, dry_run: bool = False) -> Iterator[EntryStore]:
    """Open the entries, and lock them against other writers."""
    with ExitStack() as stack:
        if not dry_run:
            (competition / ENTRIES).mkdir(exist_ok=True)
            # Continue unlocked if the drive has no locks. Replacing a file is still atomic.
            with suppress(OSError, NotImplementedError):
                lock = FileLock(competition / ENTRIES / LOCK, mode=0o666, fallback_to_soft=False)
                stack.enter_context(lock)
                for folder in (ENTRIES, f"{ENTRIES}/{labels.FOLDER}", REPLACED):
                    disk.remove_drafts(competition / folder)
        yield EntryStore(competition, dry_run)


def was_handed_in(bot: BotVersion | SkippedEntry) -> bool:
    """Tell whether a bot is an entrant's submission and not the organiser's, whatever its name."""
    return bool(bot.hand_in.submitted) or bot.hand_in.source.startswith(f"{ENTRIES}/")


def require_competition(path: Path, alternative: str = "") -> None:
    if not (path / CONFIG).is_file():
        raise InputError(
            f"{path} is not a competition folder: it has no {CONFIG}. Give the folder that "
            f"`arena init` made{alternative}."
        )


def file_entry(
    packed: Path, name: str, manifest: Manifest, competition: Path, take_over: bool
) -> Filed:
    """Store a submitted entry under the name that the entrant chose."""
    if is_reserved(name):
        raise InputError(f"The name {name} is a built-in bot's. Choose another with --name.")
    with open_entry_store(competition) as store:
        earlier = store.find_by_name(name)
        for path in () if take_over else earlier:
            _require_same_author(path, store.present[path], manifest.author)
        # With no name in a bot.yaml, the file's name is the bot's.
        target = store.free_path(name, earlier) if manifest.name else store.folder / f"{name}.zip"
        if target in store.present and target not in earlier:
            raise InputError(f"{target} is another bot's file. Choose a name with --name.")
        digest, before = sources.digest(packed), store.labels.get(target)
        in_place = earlier == [target] and target.read_bytes() == packed.read_bytes()
        if in_place and before and before.hash == digest:
            return Filed(target, [])
        hand_in = HandIn(source=f"{ENTRIES}/{target.name}", submitted=times.now().isoformat())
        label = Label(name, manifest.author, digest, hand_in)
        for known in filter(None, map(store.labels.get, earlier)):
            if name_key(known.author) == name_key(label.author):
                hand_in = structs.replace(hand_in, id=known.hand_in.id)
                label = structs.replace(
                    known, name=name, hash=digest, hand_in=hand_in, problem="", dated=0
                )
        return Filed(target, store.put(packed, target, label, earlier))


def _require_same_author(path: Path, earlier: Manifest, author: str) -> None:
    """Refuse to replace another author's entry. An entry with no author may gain one later."""
    if not (name_key(earlier.author) == name_key(author) if earlier.author else is_own_file(path)):
        holder = earlier.author or "someone who gave no author"
        raise InputError(
            f"The name {earlier.name} is taken by {holder} ({path}). "
            "Choose another with --name or, if that entry is yours to replace, add --take-over."
        )
