"""Write files and labels into a competition's `entries/`, and keep the old ones in `replaced/`."""

import filecmp
import itertools
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from msgspec.structs import replace

from arena.common import disk
from arena.common.text import DEVICE
from arena.competition import create
from arena.competition.create import EXAMPLE, LOCK
from arena.config.competitions import ENTRIES, REPLACED
from arena.entries import sources
from arena.entries.discovery import is_ignorable, is_stray_copy, may_be_entry
from arena.store import labels
from arena.store.labels import Label

_BACKUP = re.compile(r"(.+)\.(\d+)(\..*)?", re.DOTALL)


class EntryFolder:
    """A competition's entries. A run sees an old entry or the new one, never a part of either."""

    def __init__(self, competition: Path) -> None:
        self.path = competition / ENTRIES
        self.labels = labels.read_all(self.path)
        paths = sorted(self.path.iterdir()) if self.path.is_dir() else []
        self.present = [
            path
            for path in paths
            if not (is_ignorable(path, path.is_dir()) or is_stray_copy(path)) and may_be_entry(path)
        ]

    def stems_in_use(self) -> set[str]:
        """Return the file names without suffixes that are present or have a label, casefolded."""
        return {sources.default_name(path).casefold() for path in (*self.present, *self.labels)}

    def is_example(self, path: Path) -> bool:
        """Tell whether this is the example that `arena init` wrote, unchanged."""
        is_named = path == self.path.parent / EXAMPLE and path.is_file()
        return is_named and path.read_text("utf-8", "replace") == create.read_example()

    def clear_example(self, dry_run: bool = False) -> list[str]:
        """Remove the example, if it is unchanged and nobody's, and return a remark."""
        path = self.path.parent / EXAMPLE
        if not self.is_example(path) or path in self.labels:
            return []
        if not dry_run:
            self.take_out(path)
        return [f"{EXAMPLE} is nobody's, so it goes to {REPLACED}/."]

    def put(self, packed: Path, target: Path, label: Label) -> list[Path]:
        """Copy a zip to `target`, and return the backup of any entry that it replaces.

        The label is written first, so that the file never exists without an owner.
        """
        if target.is_file() and filecmp.cmp(packed, target, shallow=False):
            self.relabel(target, label)
            return []
        with disk.replacing(target, durable=True) as draft:
            shutil.copyfile(packed, draft)
            # The organiser must be able to read it, whatever the entrant's umask.
            draft.chmod(0o644)
            backups = [self._back_up(target)] if os.path.lexists(target) else []
            self.relabel(target, label)
        return backups

    def take_out(self, path: Path) -> Path:
        """Move an entry to `replaced/`, and return its path there."""
        *_, free = self._backup_names(path)
        disk.move(path, free)
        return free

    def relabel(self, path: Path, label: Label) -> None:
        """Write a label, unless only its date is new, as it is after each download from Moodle."""
        if (old := self.labels.get(path)) is None or replace(old, dated=label.dated) != label:
            self._make_shared_folder(labels.path_of(path).parent)
            labels.write(path, label)
            self.labels[path] = label

    def drop_label(self, path: Path) -> None:
        if self.labels.pop(path, None):
            disk.remove(labels.path_of(path))

    def backups(self, path: Path) -> list[Path]:
        """List the files in `replaced/` that had this entry's name, the earliest first."""
        return [each for _, each in sorted(self._backups_by_stem.get(_backup_stem(path), ()))]

    @cached_property
    def _backups_by_stem(self) -> dict[str, list[tuple[int, Path]]]:
        found = defaultdict(list)
        for path in self.path.with_name(REPLACED).glob("[!.]*"):
            if match := _BACKUP.fullmatch(path.name):
                found[match[1]].append((int(match[2]), path))
        return found

    def _back_up(self, path: Path) -> Path:
        """Copy an entry to `replaced/` with its date, unless the latest backup is the same."""
        if not path.is_file():
            return self.take_out(path)
        *taken, free = self._backup_names(path)
        if taken and filecmp.cmp(path, taken[-1], shallow=False):
            return taken[-1]
        with disk.replacing(free, durable=True) as draft:
            shutil.copyfile(path, draft)
            with suppress(PermissionError):
                os.utime(draft, ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))
        return free

    def _backup_names(self, path: Path) -> Iterator[Path]:
        """Yield an entry's numbered names in `replaced/`, up to the first that is free."""
        parent = self._make_shared_folder(self.path.with_name(REPLACED))
        suffix = path.name.removeprefix(sources.default_name(path))
        for number in itertools.count(1):
            yield (name := parent / f"{_backup_stem(path)}.{number}{suffix}")
            if not os.path.lexists(name):
                return

    def _make_shared_folder(self, folder: Path) -> Path:
        """Make a folder with the mode of `entries/`, so all users of a shared drive can write."""
        folder.mkdir(exist_ok=True)
        with suppress(PermissionError), os.scandir(folder) as files:
            if not any(files):
                shutil.copymode(self.path, folder)
        return folder


def _backup_stem(path: Path) -> str:
    return DEVICE.sub(r"\1_", sources.default_name(path))


@contextmanager
def locked(competition: Path) -> Iterator[None]:
    """Lock the entries against other writers, and delete the drafts that killed ones have left."""
    with ExitStack() as stack:
        (competition / ENTRIES).mkdir(exist_ok=True)
        # Continue unlocked if the drive has no locks. Replacing a file is still atomic.
        with suppress(OSError, NotImplementedError):
            lock = FileLock(competition / ENTRIES / LOCK, mode=0o666, fallback_to_soft=False)
            stack.enter_context(lock)
            for folder in (ENTRIES, f"{ENTRIES}/{labels.FOLDER}", REPLACED):
                disk.remove_drafts(competition / folder)
        yield
