"""Write a review's files, and back up those of an earlier review if they differ."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from arena.common import disk

_EARLIER = re.compile(r"earlier-([0-9]{1,9})")


def write(folder: Path, files: Mapping[str, bytes]) -> Path | None:
    """Write the files, and return the backup subfolder for the replaced files, if one was made.

    This is safe to repeat after a kill: no backup is made if each existing file already has the
    new content or is in the latest backup.
    """
    present = _contents(folder, files)
    numbers = [int(m[1]) for path in folder.glob("*") if (m := _EARLIER.fullmatch(path.name))]
    latest = max(numbers, default=0)
    saved = _contents(folder / f"earlier-{latest}", files)
    backup = None
    if any(content not in (files[name], saved.get(name)) for name, content in present.items()):
        backup, draft = folder / f"earlier-{latest + 1}", folder / ".earlier"
        if draft.exists():
            disk.remove_folder(draft)
        for name, content in present.items():
            disk.write(draft / name, content)
        disk.retry_if_locked(partial(draft.rename, backup))
    for name in files:
        disk.remove_drafts(folder, name=name)
    disk.run_despite_locked_files(partial(disk.write, folder / name, files[name]) for name in files)
    return backup


def _contents(folder: Path, names: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
