"""Store a competition site's data: the invited people, their uploads, and an audit log.

It is one SQLite file in the competition's `site` folder, beside the uploaded files. All of the
site's processes communicate through it, and a change is on the disk once `transaction` has ended.
docs/compatibility.md has the rules for its format.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec.structs import replace

from arena.common import times
from arena.common.disk import is_clutter, writing
from arena.common.errors import HostError, InputError, later_release_error
from arena.store import locking
from arena.store.decoding import Decoder, Unknown
from arena.store.legacy.competition_database import JSON_BY_TABLE
from arena.store.plan import StoredStruct
from arena.store.run_folder import RESULTS, SITE

FILE = "site.sqlite"
FORMAT = 1
MAX_SESSIONS_PER_PERSON = 20
_WAIT_S = 30

State = Literal[
    "waiting", "checking", "late", "failed", "passed", "filed", "overtaken", "withdrawn"
]
"""An upload's state. `passed` becomes `filed` once in the entries, and `overtaken` if replaced."""
UNCHECKED: tuple[State, ...] = ("waiting", "checking")


class Person(StoredStruct, frozen=True):
    id: int
    name: str
    organiser: bool
    link: str
    """The hash of their link's secret."""
    address: str
    """The site's address in this person's link."""
    deadline: str = ""
    """The person's own deadline, if it is later than everybody's."""
    withdrawn: bool = False


class Upload(StoredStruct, frozen=True):
    id: int
    person: int
    number: int
    """The upload's number among that person's uploads, from 1."""
    at: str
    folder: str
    files: tuple[str, ...]
    size: int
    """The size in bytes. Once the upload has passed, its unpacked size is added."""
    recent_uploads: int = msgspec.field(name="eagerness")
    """How many uploads that person had sent in the hour before."""
    state: State = "waiting"
    counts: bool = True
    """Whether it counts towards the day's quota."""
    hash: str = ""
    pace_s: float = 0.0
    """The seconds that the bot took in its check to start, and to think in one game."""
    provisional: bool = False
    """Whether the upload arrived while the config was invalid, so it may still become `late`."""
    machine_fault: bool = False
    """Whether the last check failed because something is missing on the site's machine."""

    @property
    def is_accepted(self) -> bool:
        return self.state in ("passed", "filed", "overtaken")


class FinalRequest(StoredStruct, frozen=True):
    id: int
    top: int
    """How many entrants qualify, or 0 for all."""
    games: int
    """The number of games for each bot, or 0 for as many as the config gives."""
    run: str
    """The name of the final's folder in `results`."""
    state: Literal["ordered", "played", "set aside"] = "ordered"


class Event(StoredStruct, frozen=True):
    at: str
    who: str
    """The person's name, or "" for the site's automatic actions."""
    what: str
    whom: str = ""


_Row = TypeVar("_Row", Person, Upload, FinalRequest, Event)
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
_TABLES = {Person: "people", Upload: "uploads", FinalRequest: "finals", Event: "events"}
_INDEXED_FIELDS: dict[type, tuple[str, ...]] = {Person: ("link",), Upload: ("person", "state")}
_DECODERS: dict[type, Any] = {kind: Decoder(kind, msgspec.json) for kind in _TABLES}


def rewriting_key(run: Path) -> str:
    """Return the key that is set while a run's files are written again for another `report`."""
    return f"rewriting {run.name}"


def create_database(competition: Path) -> None:
    """Create the site's folder and database if they are missing, readable only by their owner."""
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
    with CompetitionDatabase(competition) as db:
        db.ensure_schema()


class CompetitionDatabase(AbstractContextManager["CompetitionDatabase"]):
    def __init__(self, competition: Path) -> None:
        self.competition, self.folder = competition, competition / SITE
        self._path = self.folder / FILE
        with self._translate_errors():
            uri = locking.uri(self._path, "mode=rw")
            self._connection = sqlite3.connect(uri, timeout=_WAIT_S, uri=True, isolation_level=None)

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def ensure_schema(self) -> None:
        ((format,),) = self._execute("PRAGMA user_version")
        if format > FORMAT:
            raise later_release_error(self.folder)
        if format < FORMAT:
            with self._translate_errors():
                self._connection.executescript(_SCHEMA)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block as one atomic transaction, during which no other process can write."""
        self._execute("PRAGMA synchronous = EXTRA")
        self._execute("BEGIN IMMEDIATE")
        with self._translate_errors(), self._connection:
            yield

    def put(self, row: Person | Upload | FinalRequest) -> None:
        keys = [getattr(row, key) for key in _INDEXED_FIELDS.get(type(row), ())]
        statement = f"REPLACE INTO {_TABLES[type(row)]} VALUES (?,?{',?' * len(keys)})"
        self._execute(statement, row.id, msgspec.json.encode(row).decode(), *keys)

    def next_id(self, kind: type[Person | Upload | FinalRequest]) -> int:
        return int(self._execute(f"SELECT coalesce(max(id), 0) + 1 FROM {_TABLES[kind]}")[0][0])

    def people(self) -> list[Person]:
        return self._select(Person, "ORDER BY id")

    def person(self, number: int) -> Person:
        return self._select(Person, "WHERE id = ?", number)[0]

    def find_by_link(self, digest: str) -> Person | None:
        return next(iter(self._select(Person, "WHERE link = ?", digest)), None)

    def find_by_session(self, digest: str, time: float) -> Person | None:
        where = "WHERE id = (SELECT person FROM sessions WHERE hash = ? AND ends > ?)"
        return next(iter(self._select(Person, where, digest, time)), None)

    def begin_session(self, person: Person, digest: str, ends: float) -> None:
        """Store a session, and end the person's oldest if they have too many."""
        self._execute("REPLACE INTO sessions VALUES (?,?,?)", digest, person.id, ends)
        oldest = "SELECT hash FROM sessions WHERE person = ? ORDER BY ends DESC LIMIT -1 OFFSET ?"
        self._execute(
            f"DELETE FROM sessions WHERE hash IN ({oldest})", person.id, MAX_SESSIONS_PER_PERSON
        )

    def end_session(self, digest: str) -> None:
        self._execute("DELETE FROM sessions WHERE hash = ?", digest)

    def end_sessions(self, person: Person) -> None:
        self._execute("DELETE FROM sessions WHERE person = ?", person.id)

    def upload(self, number: int) -> Upload:
        return self._select(Upload, "WHERE id = ?", number)[0]

    def uploads(self, *states: State) -> list[Upload]:
        """Return the uploads in these states, or else all of them, the earliest first."""
        where = f"WHERE state IN ({','.join('?' * len(states))})" if states else ""
        return self._select(Upload, f"{where} ORDER BY id", *states)

    def uploads_of(self, person: int) -> list[Upload]:
        return self._select(Upload, "WHERE person = ? ORDER BY id", person)

    def set_state(self, upload: Upload, state: State) -> bool:
        """Set the upload's state, unless it has changed since it was read, as by a withdrawal."""
        with self.transaction():
            if unchanged := self.upload(upload.id) == upload:
                self.put(replace(upload, state=state))
        return unchanged

    def upload_folder(self, upload: Upload) -> Path:
        return self.folder / "uploads" / upload.folder / "files"

    def packed_path(self, upload: Upload) -> Path:
        """Return the path of the zip that was checked. It exists if the upload passed."""
        return self.upload_folder(upload).with_name("entry.zip")

    def withdrawn_entry(self, person: Person) -> Path:
        """Return the folder in which this person's entry is kept while they are withdrawn."""
        return self.folder / "withdrawn" / str(person.id)

    def get_check(self, upload: Upload) -> dict[str, Any] | None:
        """Return the upload's check, as `arena check --json` gives it for one bot."""
        rows = self._execute("SELECT json FROM checks WHERE upload = ?", upload.id)
        known = rows and upload.state not in UNCHECKED
        return msgspec.json.decode(rows[0][0], type=dict[str, Any]) if known else None

    def set_check(self, upload: Upload, check: dict[str, Any]) -> None:
        self._execute("REPLACE INTO checks VALUES (?,?)", upload.id, msgspec.json.encode(check))

    def finals(self) -> list[FinalRequest]:
        return self._select(FinalRequest, "ORDER BY id")

    def final(self) -> FinalRequest | None:
        """Return the final that has not been set aside, if there is one."""
        return next((each for each in self.finals() if each.state != "set aside"), None)

    def run_folder(self, final: FinalRequest | None = None) -> Path:
        """Return the ladder's folder, or that final's."""
        return self.competition / RESULTS / (final.run if final else self.get_value("run"))

    def record(self, who: str, what: str, whom: str = "") -> None:
        event = msgspec.json.encode(Event(times.now().isoformat(), who, what, whom)).decode()
        self._execute("INSERT INTO events VALUES (NULL,?)", event)

    def record_once_a_minute(self, who: str, what: str) -> None:
        """Record an event that anybody with a link can repeat, at most once a minute."""
        known = [(each.at[:16], each.what) for each in self.events(10, about=who)]
        if (times.now().isoformat()[:16], what) not in known:
            self.record(who, what)

    def events(self, limit: int = -1, about: str = "") -> list[Event]:
        """Return the events that name the person `about`, or else all, the latest first."""
        where = "WHERE ? IN ('', json_extract(json, '$.who'), json_extract(json, '$.whom'))"
        return self._select(Event, f"{where} ORDER BY id DESC LIMIT ?", about, limit)

    def get_value(self, key: str) -> str:
        rows = self._execute("SELECT text FROM memos WHERE topic = ?", key)
        return rows[0][0] if rows else ""

    def set_value(self, key: str, text: str) -> None:
        if text != self.get_value(key):
            self._execute("REPLACE INTO memos VALUES (?,?)", key, text)

    def _select(self, kind: type[_Row], clause: str, *values: object) -> list[_Row]:
        column = JSON_BY_TABLE.get(_TABLES[kind], "json")
        rows = self._execute(f"SELECT {column} FROM {_TABLES[kind]} {clause}", *values)
        with self._translate_errors():
            return [_DECODERS[kind](text) for (text,) in rows]

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._translate_errors():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except Unknown:
            raise later_release_error(self.folder) from None
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise locking.explain_error(self._path, error) or HostError(
                f"{self._path} is damaged ({error}). Restore it from a backup."
            ) from None
