"""What a competition's site knows: who is invited, their uploads, and who did what when.

It is one SQLite file in the competition's `site` folder, beside the uploaded files. All of the
site's processes talk through it, and a change is on the disk once `changing` has ended.
docs/compatibility.md has the rules for its format.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import msgspec
from msgspec.structs import replace

from arena.common.disk import is_clutter, writing
from arena.common.errors import HostError, InputError, later_release_error
from arena.store import locking
from arena.store.decoding import Decoder, Unknown
from arena.store.folder import RESULTS, SITE
from arena.store.plan import StoredStruct, now

FILE = "site.sqlite"
FORMAT = 1
SESSIONS_EACH = 20
_WAIT_S = 30

State = Literal[
    "waiting", "checking", "late", "failed", "passed", "filed", "overtaken", "withdrawn"
]
"""One that has `passed` is yet to be `filed` in the entries, until another overtakes it."""
UNCHECKED: tuple[State, ...] = ("waiting", "checking")


class Person(StoredStruct, frozen=True):
    id: int
    name: str
    organiser: bool
    link: str
    """The hash of its secret."""
    address: str
    """The site's, as their link has it."""
    deadline: str = ""
    """A later one than everybody's."""
    withdrawn: bool = False
    leaving: bool = False
    """Unused. Earlier releases stored it."""


class Upload(StoredStruct, frozen=True):
    id: int
    person: int
    number: int
    """Among that person's, from 1."""
    at: str
    folder: str
    files: tuple[str, ...]
    size: int
    """In bytes. Once it has passed, with its size when it is unpacked."""
    eagerness: int
    """How many that person had sent in the hour before."""
    state: State = "waiting"
    counts: bool = True
    """Towards the day's quota."""
    hash: str = ""
    pace_s: float = 0.0
    """What its check took for starting it, and for its thinking in one game."""
    provisional: bool = False
    """True if it came while the config could not be used, and may yet turn out to be `late`."""
    machine_fault: bool = False
    """True if its last check failed for something that the site's machine lacks."""

    @property
    def is_good(self) -> bool:
        return self.state in ("passed", "filed", "overtaken")


class FinalOrder(StoredStruct, frozen=True):
    id: int
    top: int
    """0 for all entrants."""
    games: int
    """A bot. 0 for as many as the config gives."""
    run: str
    """Its folder's name in `results`."""
    state: Literal["ordered", "played", "set aside"] = "ordered"


class Event(StoredStruct, frozen=True):
    at: str
    who: str
    """Nobody, for what the site does by itself."""
    what: str
    whom: str = ""


_Row = TypeVar("_Row", Person, Upload, FinalOrder, Event)
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS people (id INTEGER PRIMARY KEY, json TEXT, link TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS sessions (hash TEXT PRIMARY KEY, person INTEGER, ends REAL);
CREATE TABLE IF NOT EXISTS uploads (id INTEGER PRIMARY KEY, json TEXT, person INTEGER, state TEXT);
CREATE INDEX IF NOT EXISTS uploads_by_person ON uploads (person);
CREATE INDEX IF NOT EXISTS uploads_by_state ON uploads (state);
CREATE TABLE IF NOT EXISTS checks (upload INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS finals (id INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS memos (topic TEXT PRIMARY KEY, text TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_TABLES = {Person: "people", Upload: "uploads", FinalOrder: "finals", Event: "events"}
_SEARCHED_BY: dict[type, tuple[str, ...]] = {Person: ("link",), Upload: ("person", "state")}
_DECODERS: dict[type, Any] = {kind: Decoder(kind, msgspec.json) for kind in _TABLES}


def rewriting_topic(run: Path) -> str:
    """Name the memo that is set while a run's files are written again for another `report`."""
    return f"rewriting {run.name}"


def furnish(competition: Path) -> None:
    """Makes the folder and the file, if they are lacking. Only their owner can read them."""
    folder = competition / SITE
    if not (folder / FILE).exists():
        names = os.listdir(folder) if folder.is_dir() else []
        if folder.is_file() or any(not is_clutter(n) and n != ".gitignore" for n in names):
            raise InputError(
                f"{folder} is there, and has no {FILE}. If that is lost, restore it from a "
                "backup. If this is not arena's, move it away."
            )
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)
        with writing(folder):
            (folder / ".gitignore").write_bytes(b"*\n")
        (folder / FILE).touch()
    with CompetitionDatabase(competition) as desk:
        desk.make_current()


class CompetitionDatabase:
    def __init__(self, competition: Path) -> None:
        self.competition, self.folder = competition, competition / SITE
        self._path = self.folder / FILE
        with self._errors():
            uri = locking.uri(self._path, "mode=rw")
            self._database = sqlite3.connect(uri, timeout=_WAIT_S, uri=True, isolation_level=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    def make_current(self) -> None:
        ((format,),) = self._ask("PRAGMA user_version")
        if format > FORMAT:
            raise later_release_error(self.folder)
        if format < FORMAT:
            with self._errors():
                self._database.executescript(_SCHEMA)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """All or nothing, and nobody else changes anything meanwhile."""
        self._ask("PRAGMA synchronous = EXTRA")
        self._ask("BEGIN IMMEDIATE")
        with self._errors(), self._database:
            yield

    def put(self, row: Person | Upload | FinalOrder) -> None:
        keys = [getattr(row, key) for key in _SEARCHED_BY.get(type(row), ())]
        statement = f"REPLACE INTO {_TABLES[type(row)]} VALUES (?,?{',?' * len(keys)})"
        self._ask(statement, row.id, msgspec.json.encode(row).decode(), *keys)

    def next_id(self, kind: type[Person | Upload | FinalOrder]) -> int:
        return int(self._ask(f"SELECT coalesce(max(id), 0) + 1 FROM {_TABLES[kind]}")[0][0])

    def people(self) -> list[Person]:
        return self._rows(Person, "ORDER BY id")

    def person(self, number: int) -> Person:
        return self._rows(Person, "WHERE id = ?", number)[0]

    def holder_of_link(self, digest: str) -> Person | None:
        return next(iter(self._rows(Person, "WHERE link = ?", digest)), None)

    def holder_of_session(self, digest: str, time: float) -> Person | None:
        where = "WHERE id = (SELECT person FROM sessions WHERE hash = ? AND ends > ?)"
        return next(iter(self._rows(Person, where, digest, time)), None)

    def begin_session(self, person: Person, digest: str, ends: float) -> None:
        """Their oldest makes room."""
        self._ask("REPLACE INTO sessions VALUES (?,?,?)", digest, person.id, ends)
        oldest = "SELECT hash FROM sessions WHERE person = ? ORDER BY ends DESC LIMIT -1 OFFSET ?"
        self._ask(f"DELETE FROM sessions WHERE hash IN ({oldest})", person.id, SESSIONS_EACH)

    def end_session(self, digest: str) -> None:
        self._ask("DELETE FROM sessions WHERE hash = ?", digest)

    def end_sessions(self, person: Person) -> None:
        self._ask("DELETE FROM sessions WHERE person = ?", person.id)

    def upload(self, number: int) -> Upload:
        return self._rows(Upload, "WHERE id = ?", number)[0]

    def uploads(self, *states: State) -> list[Upload]:
        """The earliest first. With no state, all of them."""
        where = f"WHERE state IN ({','.join('?' * len(states))})" if states else ""
        return self._rows(Upload, f"{where} ORDER BY id", *states)

    def uploads_of(self, person: int) -> list[Upload]:
        return self._rows(Upload, "WHERE person = ? ORDER BY id", person)

    def move(self, upload: Upload, state: State) -> bool:
        """Unless it has changed since it was read, as it has if it was withdrawn."""
        with self.changing():
            if unchanged := self.upload(upload.id) == upload:
                self.put(replace(upload, state=state))
        return unchanged

    def files_of(self, upload: Upload) -> Path:
        return self.folder / "uploads" / upload.folder / "files"

    def packed(self, upload: Upload) -> Path:
        """The zip that was checked, if it passed."""
        return self.files_of(upload).with_name("entry.zip")

    def withdrawn_entry(self, person: Person) -> Path:
        """Return the folder in which this person's entry is kept while they are withdrawn."""
        return self.folder / "withdrawn" / str(person.id)

    def check_of(self, upload: Upload) -> dict[str, Any] | None:
        """As `arena check --json` gives it for one bot."""
        rows = self._ask("SELECT json FROM checks WHERE upload = ?", upload.id)
        known = rows and upload.state not in UNCHECKED
        return msgspec.json.decode(rows[0][0], type=dict[str, Any]) if known else None

    def keep_check(self, upload: Upload, check: dict[str, Any]) -> None:
        self._ask("REPLACE INTO checks VALUES (?,?)", upload.id, msgspec.json.encode(check))

    def finals(self) -> list[FinalOrder]:
        return self._rows(FinalOrder, "ORDER BY id")

    def final(self) -> FinalOrder | None:
        """The one that stands."""
        return next((each for each in self.finals() if each.state != "set aside"), None)

    def run(self, final: FinalOrder | None = None) -> Path:
        """The ladder's folder, or that final's."""
        return self.competition / RESULTS / (final.run if final else self.memo("run"))

    def record(self, who: str, what: str, whom: str = "") -> None:
        event = msgspec.json.encode(Event(now(), who, what, whom)).decode()
        self._ask("INSERT INTO events VALUES (NULL,?)", event)

    def record_sparingly(self, who: str, what: str) -> None:
        """For what anybody with a link can do again and again: once a minute is enough."""
        known = [(each.at[:16], each.what) for each in self.events(10, about=who)]
        if (now()[:16], what) not in known:
            self.record(who, what)

    def events(self, most: int = -1, about: str = "") -> list[Event]:
        """The latest first."""
        marks = [f'"{key}":{msgspec.json.encode(about).decode()}' for key in ("who", "whom")]
        where = "WHERE ? = '' OR instr(json, ?) OR instr(json, ?)"
        return self._rows(Event, f"{where} ORDER BY id DESC LIMIT ?", about, *marks, most)

    def memo(self, topic: str) -> str:
        rows = self._ask("SELECT text FROM memos WHERE topic = ?", topic)
        return rows[0][0] if rows else ""

    def keep_memo(self, topic: str, text: str) -> None:
        if text != self.memo(topic):
            self._ask("REPLACE INTO memos VALUES (?,?)", topic, text)

    def _rows(self, kind: type[_Row], clause: str, *values: object) -> list[_Row]:
        rows = self._ask(f"SELECT json FROM {_TABLES[kind]} {clause}", *values)
        with self._errors():
            return [_DECODERS[kind](text) for (text,) in rows]

    def _ask(self, statement: str, *values: object) -> list[Any]:
        with self._errors():
            return self._database.execute(statement, values).fetchall()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except Unknown:
            raise later_release_error(self.folder) from None
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise locking.failure(self._path, error) or HostError(
                f"{self._path} is damaged ({error}). Restore it from a backup."
            ) from None
