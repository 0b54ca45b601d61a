"""Store a competition's roster, its submissions, the site's uploads, and an audit log.

It is one SQLite file in the competition's `site` folder, beside the submitted files. The commands
and the site's processes communicate through it, and a change is on the disk once `transaction`
has ended. docs/compatibility.md has the rules for its format.
"""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from arena.common import times
from arena.common.disk import is_clutter, writing
from arena.common.errors import HostError, InputError, later_release_error
from arena.store import locking
from arena.store.competition_records import (
    UNCHECKED,
    EntryRecord,
    Event,
    FinalRequest,
    Person,
    State,
    Submission,
    Upload,
)
from arena.store.decoding import Decoder, Unknown
from arena.store.legacy.competition_database import MIGRATION_FROM_FORMAT_1
from arena.store.run_folder import RESULTS, SITE

FILE = "site.sqlite"
FORMAT = 2
MAX_SESSIONS_PER_PERSON = 20
_WAIT_S = 30

_Stored = Person | EntryRecord | Submission | Upload | FinalRequest
_Row = TypeVar("_Row", Person, EntryRecord, Submission, Upload, FinalRequest, Event)
_SCHEMA = """
CREATE TABLE IF NOT EXISTS people (id INTEGER PRIMARY KEY, json TEXT, link TEXT UNIQUE, name TEXT);
CREATE INDEX IF NOT EXISTS people_by_name ON people (name);
CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS submissions (id INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS sessions (hash TEXT PRIMARY KEY, person INTEGER, ends REAL);
CREATE TABLE IF NOT EXISTS uploads (id INTEGER PRIMARY KEY, json TEXT, person INTEGER, state TEXT);
CREATE INDEX IF NOT EXISTS uploads_by_person ON uploads (person);
CREATE INDEX IF NOT EXISTS uploads_by_state ON uploads (state);
CREATE TABLE IF NOT EXISTS checks (upload INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS finals (id INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, json TEXT, who INTEGER, whom INTEGER);
CREATE TABLE IF NOT EXISTS memos (topic TEXT PRIMARY KEY, text TEXT);
"""
_TABLES = {
    Person: "people",
    EntryRecord: "entries",
    Submission: "submissions",
    Upload: "uploads",
    FinalRequest: "finals",
    Event: "events",
}
_DECODERS: dict[type, Any] = {kind: Decoder(kind, msgspec.json) for kind in _TABLES}


def rewriting_key(run: Path) -> str:
    """Return the key that is set while a run's files are written again for another `report`."""
    return f"rewriting {run.name}"


def can_open(competition: Path) -> bool:
    """Tell whether the competition has a database that this account may change."""
    return os.access(competition / SITE / FILE, os.W_OK)


def create_database(competition: Path) -> None:
    """Create the database, readable only by its owner, or migrate one of an earlier release."""
    folder = competition / SITE
    _require_access(folder)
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


def _require_access(folder: Path) -> None:
    if folder.is_dir() and not os.access(folder, os.R_OK | os.X_OK):
        raise InputError(
            f"The roster in {folder} is private to another account. Give this command from the "
            "account that owns that folder."
        )


class CompetitionDatabase(AbstractContextManager["CompetitionDatabase"]):
    def __init__(self, competition: Path, dry_run: bool = False) -> None:
        """Open the database. With `dry_run`, work on a copy in memory, and store no change."""
        self.competition, self.folder, self.dry_run = competition, competition / SITE, dry_run
        self._path = self.folder / FILE
        with self._translate_errors():
            self._connection = self._copy_to_memory() if dry_run else self._connect()
        if dry_run:
            self.ensure_schema()

    def _connect(self) -> sqlite3.Connection:
        uri = locking.uri(
            self._path, f"mode=rw&nolock={int(locking.lacks_locks(self._path.absolute()))}"
        )
        return sqlite3.connect(uri, timeout=_WAIT_S, uri=True, isolation_level=None)

    def _copy_to_memory(self) -> sqlite3.Connection:
        _require_access(self.folder)
        copy = sqlite3.connect(":memory:", isolation_level=None)
        if self._path.exists():
            with closing(self._connect()) as stored:
                stored.backup(copy)
        return copy

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @property
    def total_changes(self) -> int:
        return self._connection.total_changes

    def ensure_schema(self) -> None:
        """Create the tables, or migrate those of an earlier release, in one transaction."""
        if self._format() == FORMAT:
            return
        with self.transaction():
            script = MIGRATION_FROM_FORMAT_1 + _SCHEMA if self._format() == 1 else _SCHEMA
            for statement in [*script.split(";"), f"PRAGMA user_version = {FORMAT}"]:
                self._execute(statement)

    def _format(self) -> int:
        ((format,),) = self._execute("PRAGMA user_version")
        if format > FORMAT:
            raise later_release_error(self.folder)
        return int(format)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block as one atomic transaction, during which no other process can write."""
        self._execute("PRAGMA synchronous = EXTRA")
        self._execute("BEGIN IMMEDIATE")
        with self._translate_errors(), self._connection:
            yield

    def put(self, row: _Stored) -> None:
        keys: list[object] = []
        if isinstance(row, Person):
            keys = [row.link or None, row.name if row.is_current else None]
        elif isinstance(row, Upload):
            keys = [row.person, row.state]
        statement = f"REPLACE INTO {_TABLES[type(row)]} VALUES (?,?{',?' * len(keys)})"
        self._execute(statement, row.id, msgspec.json.encode(row).decode(), *keys)

    def next_id(self, kind: type[_Stored]) -> int:
        return int(self._execute(f"SELECT coalesce(max(id), 0) + 1 FROM {_TABLES[kind]}")[0][0])

    def people(self) -> list[Person]:
        """Return every row of the roster, even those that were merged or removed."""
        return self._select(Person, "ORDER BY id")

    def person(self, number: int) -> Person:
        return self._select(Person, "WHERE id = ?", number)[0]

    def current_row(self, number: int) -> Person:
        """Return the person with this id, or the one whom they have been merged into."""
        person = self.person(number)
        return self.person(person.merged_into) if person.merged_into else person

    def entrant_of(self, person: Person) -> Person:
        """Return the person's team, or else the person."""
        return self.person(person.team) if person.team else person

    def entries(self) -> list[EntryRecord]:
        return self._select(EntryRecord, "ORDER BY id")

    def entries_version(self) -> object:
        """Return a value that changes with any entrant's name, entry or withdrawal."""
        entrants = self._execute(
            "SELECT json_extract(json, '$.name', '$.entry', '$.withdrawn', '$.removed') "
            "FROM people WHERE json_extract(json, '$.entry') != ''"
        )
        taken_out = self._execute("SELECT id FROM entries WHERE json_extract(json, '$.taken_out')")
        return entrants, taken_out

    def submissions(self) -> list[Submission]:
        return self._select(Submission, "ORDER BY id")

    def find_by_link(self, digest: str) -> Person | None:
        return self._find_current("WHERE link = ?", digest)

    def find_by_session(self, digest: str, time: float) -> Person | None:
        where = "WHERE id = (SELECT person FROM sessions WHERE hash = ? AND ends > ?)"
        return self._find_current(where, digest, time)

    def _find_current(self, where: str, *values: object) -> Person | None:
        """Find a person who has not been removed. Follow a merged row to the one that was kept."""
        for found in self._select(Person, where, *values):
            person = self.current_row(found.id) if found.merged_into else found
            if not person.removed:
                return replace(person, address=person.address or found.address)
        return None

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

    def next_upload_number(self, person: int) -> int:
        return max((upload.number for upload in self.uploads_of(person)), default=0) + 1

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
        """Record an event. It keeps today's names, and stays with those people if they change."""
        event = msgspec.json.encode(Event(times.now().isoformat(), who, what, whom)).decode()
        person = "(SELECT id FROM people WHERE name = ?)"
        self._execute(f"INSERT INTO events VALUES (NULL,?,{person},{person})", event, who, whom)

    def record_once_a_minute(self, person: Person, what: str) -> None:
        """Record an event that anybody with a link can repeat, at most once a minute."""
        known = [(each.at[:16], each.what) for each in self.events(10, about=[person.id])]
        if (times.now().isoformat()[:16], what) not in known:
            self.record(person.name, what)

    def events(self, limit: int = -1, about: Collection[int] = ()) -> list[Event]:
        """Return the events of the people with these ids, or else all, the latest first."""
        ids = ",".join(str(int(each)) for each in about)
        where = f"WHERE who IN ({ids}) OR whom IN ({ids})" if about else ""
        return self._select(Event, f"{where} ORDER BY id DESC LIMIT ?", limit)

    def get_value(self, key: str) -> str:
        rows = self._execute("SELECT text FROM memos WHERE topic = ?", key)
        return rows[0][0] if rows else ""

    def set_value(self, key: str, text: str) -> None:
        if text != self.get_value(key):
            self._execute("REPLACE INTO memos VALUES (?,?)", key, text)

    def _select(self, kind: type[_Row], clause: str, *values: object) -> list[_Row]:
        rows = self._execute(f"SELECT json FROM {_TABLES[kind]} {clause}", *values)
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
