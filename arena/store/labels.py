"""Store a label for each entry of a competition, with its name, its owner and its time.

Labels repeat what a run needs from the roster, which is private and may be on another machine.
A label is stored beside its entry, so the entry's hash covers only the entrant's own files.
"""

import os
from pathlib import Path

import msgspec

from arena.common import disk
from arena.store.decoding import decode_file
from arena.store.plan import HandIn, StoredStruct

FOLDER = ".labels"
FORMAT = 1
INVITED = "invited"
"""The `person` of an entry whose owner is on the roster, and in no course system's download."""
_MAX_BYTES = 64 * 1024


class Label(StoredStruct, frozen=True):
    name: str
    author: str
    hash: str
    hand_in: HandIn
    person: str = ""
    """The owner's id in a download. Empty if only the bot's own name is known."""
    exported: str = ""
    """The hash of the last imported files. The entry may have been replaced since."""
    order: int = 0
    """A number that is higher for a later hand-in, if the export says which is later."""
    problem: str = ""
    """Why the entry is empty, if its files could not be stored."""
    format: int = FORMAT
    on_site: bool = False
    """Whether the entry came through the site."""
    dated: int = 0
    """The date of the imported files, in seconds since 1970, or 0 if that is not known."""
    other_names: tuple[str, ...] = ()
    """The other names under which `arena submit` finds this entry, such as a team's members'."""
    withdrawn: bool = False
    dropped: bool = False
    """Whether the file was put into the folder by hand."""


def path_of(entry: Path) -> Path:
    return entry.parent / FOLDER / f"{entry.name}.json"


def read(entry: Path) -> Label | None:
    path = path_of(entry)
    if not os.path.isfile(path):
        return None
    damaged = f"is damaged. Delete it and {entry.name}, and file that hand-in again."
    return decode_file(
        path, Label, msgspec.json, newest=FORMAT, max_bytes=_MAX_BYTES, damaged=damaged
    )


def find(entry: Path) -> Label | None:
    """Return an entry's label, or that of the missing zip whose place it has taken."""
    if label := read(entry):
        return label
    zips = (entry.parent / f"{stem}.zip" for stem in (entry.name, entry.stem))
    found = filter(None, (read(each) for each in zips if not os.path.lexists(each)))
    return next((each for each in found if each.person or each.hand_in.entry), None)


def read_all(folder: Path) -> dict[Path, Label]:
    """Return the label of each entry in this folder, including entries that were removed."""
    entries = (folder / path.stem for path in sorted((folder / FOLDER).glob("[!.]*.json")))
    return {entry: label for entry in entries if not _is_copy(entry) and (label := read(entry))}


def _is_copy(entry: Path) -> bool:
    """Tell whether the label of this name is only a copy of another, as `a.zip (1).json` is."""
    stem, suffix, rest = entry.name.rpartition(".zip")
    renamed = bool(suffix and rest) and path_of(entry.with_name(stem + suffix)).exists()
    return (renamed or disk.is_conflict_copy(entry.name)) and not os.path.lexists(entry)


def write(entry: Path, label: Label) -> None:
    with disk.replacing(path_of(entry), durable=True) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(label)) + b"\n")
        draft.chmod(0o644)
