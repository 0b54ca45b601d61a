"""Recognise the labels that version 0.1.0 left when an import was interrupted."""

import filecmp
from collections.abc import Callable, Iterable
from pathlib import Path

from arena.store.labels import Label


def is_interrupted_import(
    label: Label, entry: Path, backups: Iterable[Path], digest: Callable[[Path], str]
) -> bool:
    """Tell whether the label describes files that never replaced the entry.

    Version 0.1.0, whose labels have no key, wrote a backup, the label and then the zip, and
    could be stopped in between. A manually restored entry is never older than its backup.
    """
    if label.hand_in.entry:
        return False
    untouched = any(
        entry.stat().st_mtime < backup.stat().st_mtime and filecmp.cmp(entry, backup, shallow=False)
        for backup in backups
    )
    return untouched and digest(entry) != label.hash
