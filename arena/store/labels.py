"""Store a label for each entry of a competition, with its owner and submission time.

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
"""The `person` of an entry uploaded to the site, whose owner is in no course system's export."""
_MAX_BYTES = 64 * 1024


class Label(StoredStruct, frozen=True):
    name: str
    author: str
    hash: str
    hand_in: HandIn
    person: str = ""
    """The unique id of an imported entry's owner, which stays the same in later exports."""
    exported: str = ""
    """The hash of the last imported files. The entry may have been replaced since."""
    order: int = 0
    """A number that is higher for a later hand-in, if the export says which is later."""
    problem: str = ""
    """Why the entry is empty, if its files could not be stored."""
    format: int = FORMAT
    on_site: bool = False
    """Whether the entry's owner has uploaded to the site, or has been withdrawn there."""
    dated: int = 0
    """The date of the imported files, in seconds since 1970, or 0 if that is not known."""
    pending: bool | None = None
    """Whether a new entry is still being written. The label then only identifies its owner."""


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
