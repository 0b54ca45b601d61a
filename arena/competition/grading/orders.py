"""Store an organiser's order to grade the class on the site, and how far it has got."""

from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from arena.common import disk, times
from arena.common.errors import InputError
from arena.common.limits import MB
from arena.common.text import one_line
from arena.competition import class_lists
from arena.config.competitions import GRADES, SIMILAR
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import UNCHECKED, Person

EXPORT, GRADEBOOK, FEEDBACK = "export", "gradebook.csv", "feedback.zip"
_KEY, _FOLDER = "grading order", "grading"


class Order(msgspec.Struct, frozen=True):
    at: str
    column: str = ""
    has_export: bool = False
    state: Literal["ordered", "done", "failed"] = "ordered"
    text: str = ""
    """The progress, the summary or the error."""
    cautions: tuple[str, ...] = ()
    files: dict[str, str] = {}
    """A few words on each file that the last successful grading wrote, by its name."""


def path_of(db: CompetitionDatabase, name: str) -> Path:
    """Return where the site has one of a grading's files."""
    return db.competition / name if name in (GRADES, SIMILAR) else db.folder / _FOLDER / name


def read(db: CompetitionDatabase) -> Order | None:
    return msgspec.json.decode(text, type=Order) if (text := db.get_value(_KEY)) else None


def write(db: CompetitionDatabase, order: Order) -> None:
    db.set_value(_KEY, msgspec.json.encode(order).decode())


def place(db: CompetitionDatabase, by: Person, export: bytes | None, column: str) -> None:
    """Order a grading. A gradebook's `export` is stored unopened, for the ladder service."""
    if export and len(export) > class_lists.MAX_BYTES:
        raise InputError(
            f"That gradebook exceeds the limit of {class_lists.MAX_BYTES // MB} MB. Export only "
            "the assignment's column."
        )
    with db.transaction():
        if (order := read(db)) and order.state == "ordered":
            raise InputError("The class is being graded. Wait until that has ended.")
        if export is not None:
            disk.write(path_of(db, EXPORT), export)
        new = Order(times.now().isoformat(), one_line(column.strip()), export is not None)
        write(db, replace(new, files=order.files) if order else new)
        db.record(by.name, "asked for the class to be graded")


def find_due(db: CompetitionDatabase) -> Order | None:
    """Return the order that is to be carried out, once the uploads before it have been filed."""
    if not (order := read(db)) or order.state != "ordered":
        return None
    waiting = (datetime.fromisoformat(each.at) for each in db.uploads(*UNCHECKED, "passed"))
    return None if any(at <= datetime.fromisoformat(order.at) for at in waiting) else order
