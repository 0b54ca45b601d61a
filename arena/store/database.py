"""One SQLite file a run: its plan, its games and the bots' logs. Facts only, and one writer."""

import hashlib
import os
import re
import sqlite3
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from arena.common.disk import replacing
from arena.common.errors import InputError, later_release_error
from arena.hearts import shuffle
from arena.store import legacy, locking, text_limits, validation
from arena.store.decoding import Decoder, Unknown
from arena.store.games import FinishedGame, Log, StoredGame
from arena.store.plan import STORE_FILE, FileRecord, Plan

FORMAT = 3

_TABLES = {
    "plan": "json TEXT NOT NULL",
    "games": "id INTEGER PRIMARY KEY, block INTEGER, forfeits INTEGER, msgpack BLOB",
    "logs": "bot INTEGER, game INTEGER, forfeited INTEGER, text TEXT, PRIMARY KEY (bot, game)",
    "files": "bot INTEGER PRIMARY KEY, msgpack BLOB",
}
_COLUMNS = {table: re.findall("[a-z]+", columns) for table, columns in _TABLES.items()}
_decode_game = Decoder(StoredGame)
_decode_files = Decoder(tuple[FileRecord, ...])
_decode_plan = Decoder(Plan, msgspec.json)


def decode_game(data: bytes) -> StoredGame:
    game = _decode_game(data)
    return replace(game, record=legacy.migrate_record(game.record)) if game.record.faults else game


def _within_allowance(data: bytes) -> bytes:
    if len(data) <= text_limits.NOTE_BYTES_PER_DEAL:
        return data
    game = _decode_game(data)
    notes = text_limits.notes_to_store(game.record.notes)
    return msgspec.msgpack.encode(replace(game, record=game.record._replace(notes=notes)))


class Counts(NamedTuple):
    games: int
    forfeits: int
    last_block: int
    """The last that was begun."""


def is_run(folder: Path) -> bool:
    return os.path.isfile(folder / STORE_FILE)


def stored_plan(folder: Path) -> Plan | None:
    """None if there is no run yet."""
    if not is_run(folder):
        return None
    with RunStore(folder) as store:
        return store.plan


def create(folder: Path, plan: Plan, files: Iterable[list[FileRecord]] = ()) -> None:
    """The file appears whole or not at all. `files` go by bot."""
    path = folder / STORE_FILE
    with replacing(path) as draft, _errors(path), closing(sqlite3.connect(draft)) as database:
        database.execute("PRAGMA journal_mode = OFF")
        with database:
            _make_current(database)
            database.execute("INSERT INTO plan VALUES (?)", [msgspec.json.encode(plan).decode()])
            _add_files(database, 0, files)


def _add_files(database: sqlite3.Connection, first: int, files: Iterable[list[FileRecord]]) -> None:
    rows = enumerate(map(msgspec.msgpack.encode, files), start=first)
    database.executemany("INSERT INTO files VALUES (?,?)", rows)


def _make_current(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA user_version = {FORMAT}")
    for table, columns in _TABLES.items():
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
    # Counting the games would otherwise read them all.
    database.execute("CREATE INDEX IF NOT EXISTS tally ON games (block, forfeits)")


class RunStore:
    """A reader sees the run as it was when it opened the store, even while the run goes on."""

    def __init__(self, folder: Path, write: bool = False) -> None:
        self.folder = folder
        self._path = folder / STORE_FILE
        self._write = write
        if not is_run(folder):
            raise InputError(
                f"{folder} is not a run: it has no {STORE_FILE}. Give the folder that `arena run` "
                "wrote, such as results/NAME. `replay`, `review` and `export` also take one bot's "
                "feedback folder, such as feedback/BOT."
            )
        validation.check_folder(folder)
        with _errors(self._path):
            self._database = locking.connect(self._path, write)
            try:
                self.plan = self._open()
            except BaseException:
                self._database.close()
                raise

    def _open(self) -> Plan:
        database = self._database
        (self._format,) = database.execute("PRAGMA user_version").fetchone()
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        ).fetchall()
        unknown = [name for table, name in columns if name not in _COLUMNS.get(table, [name])]
        if self._format > FORMAT or unknown:
            raise Unknown
        self._has_files = ("files", "bot") in columns
        if not self._write:
            database.execute("BEGIN")
        (text,) = database.execute("SELECT json FROM plan").fetchone() or ("",)
        plan = (
            _decode_plan(text) if self._format == FORMAT else legacy.decode_plan(text, self._format)
        )
        if plan.shuffle_method != shuffle.METHOD:
            raise Unknown
        validation.check_plan(self.folder, plan)
        self._count_logs(plan)
        return plan

    def _count_logs(self, plan: Plan) -> None:
        self._logged: Counter[int] = Counter()
        self._forfeits_logged: defaultdict[int, list[int]] = defaultdict(list)
        query = "SELECT game, forfeited, length(CAST(text AS BLOB)) FROM logs WHERE bot = ?"
        for bot in plan.playing if self._write else ():
            for game, forfeited, size in self._database.execute(f"{query} ORDER BY game", [bot]):
                if forfeited:
                    self._forfeits_logged[bot].append(game)
                else:
                    self._logged[bot] += size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._write:
            # A run at rest is a single file, which opens on read-only media too.
            with suppress(sqlite3.Error):
                self._database.executescript(
                    "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE"
                )
        self._database.close()

    def replace_plan(self, plan: Plan, files: Iterable[list[FileRecord]] = ()) -> None:
        """In one transaction, with the `files` of the bots that it adds.

        The games that it no longer holds go with it. Any change makes the run today's format.
        """
        if plan != self.plan:
            self._write_plan(plan, files)

    def _write_plan(self, plan: Plan, files: Iterable[list[FileRecord]] = ()) -> None:
        with _errors(self._path), self._database as database:
            database.execute("UPDATE plan SET json = ?", [msgspec.json.encode(plan).decode()])
            _make_current(database)
            _add_files(database, len(self.plan.bots), files)
            if gone := _no_longer_held(self.plan, plan):
                for table, game in (("games", "id"), ("logs", "game")):
                    among = f"{game} BETWEEN ? AND ? AND ({game} - ?) % ? = 0"
                    stretches = ((each[0], each[-1], each[0], each.step) for each in gone)
                    database.executemany(f"DELETE FROM {table} WHERE {among}", stretches)
                self._count_logs(plan)
        self.plan, self._format, self._has_files = plan, FORMAT, True

    def add(self, results: Iterable[FinishedGame]) -> list[FinishedGame]:
        """Stores games in one transaction, and returns those that were new and still wanted."""
        if self._format < FORMAT:
            self._write_plan(self.plan)
        new = []
        with _errors(self._path), self._database as database:
            for result in (each for each in results if self.plan.holds(each.id)):
                row = result.id, result.block, result.forfeits, _within_allowance(result.game)
                if not database.execute(
                    "INSERT OR IGNORE INTO games VALUES (?,?,?,?)", row
                ).rowcount:
                    continue
                new.append(result)
                for log in result.logs:
                    self._keep(log)
        return new

    def add_to_logs(self, logs: Iterable[Log]) -> None:
        """For output that came after its game was stored."""
        with _errors(self._path), self._database:
            for log in (each for each in logs if self.plan.holds(each.game)):
                self._keep(log)

    def _keep(self, log: Log) -> None:
        if self._makes_room(log):
            self._database.execute(
                "INSERT INTO logs VALUES (?,?,?,?) "
                "ON CONFLICT (bot, game) DO UPDATE SET text = text || excluded.text",
                (log.bot, log.game, log.forfeited, log.text),
            )

    def _makes_room(self, log: Log) -> bool:
        """faults.csv names the logs of the first forfeits, whichever game has finished first."""
        if not log.forfeited:
            before = self._logged[log.bot]
            self._logged[log.bot] += text_limits.size_of(log.text)
            return before < text_limits.LOG_BYTES
        games = self._forfeits_logged[log.bot]
        if (place := bisect(games, log.game)) >= text_limits.FORFEIT_LOGS:
            return False
        games.insert(place, log.game)
        if len(games) > text_limits.FORFEIT_LOGS:
            last = log.bot, games.pop()
            self._database.execute("DELETE FROM logs WHERE bot = ? AND game = ?", last)
        return True

    def stored(self) -> bytearray:
        """By game id, 1 if the game is stored."""
        marks = bytearray(self.plan.last_game + 1)
        with _errors(self._path):
            for (game,) in self._database.execute("SELECT id FROM games"):
                marks[game] = 1
        return marks

    def counts(self) -> Counts:
        with _errors(self._path):
            query = "SELECT count(*), total(forfeits), coalesce(max(block), 0) FROM games"
            games, forfeits, block = self._database.execute(query).fetchone()
        return Counts(games, int(forfeits), block)

    def games(self, among: range | None = None) -> Iterator[StoredGame]:
        where, ends = (
            ("", ()) if among is None else ("WHERE id >= ? AND id < ?", (among.start, among.stop))
        )
        query = f"SELECT msgpack FROM games {where} ORDER BY id"
        with _errors(self._path):
            for (data,) in self._database.execute(query, ends):
                yield decode_game(data)

    def fingerprint(self, among: range) -> str:
        """Hashes these games as they are stored, without decoding them."""
        digest = hashlib.sha256()
        query = "SELECT msgpack FROM games WHERE id >= ? AND id < ? ORDER BY id"
        with _errors(self._path):
            for (data,) in self._database.execute(query, (among.start, among.stop)):
                digest.update(data)
        return digest.hexdigest()

    def game(self, number: int) -> StoredGame:
        with _errors(self._path):
            query = "SELECT msgpack FROM games WHERE id = ?"
            in_range = 0 < number <= self.plan.last_game
            if in_range and (row := self._database.execute(query, [number]).fetchone()):
                return decode_game(row[0])
        raise InputError(f"{self.folder} holds no game {number}. Its games.csv lists its games.")

    def files(self, bot: int) -> list[FileRecord] | None:
        """None for a bot that was entered in format 1."""
        with _errors(self._path):
            query = "SELECT msgpack FROM files WHERE bot = ?"
            row = self._database.execute(query, [bot]).fetchone() if self._has_files else None
            return list(_decode_files(row[0])) if row else None

    def logs(self, bot: int) -> Iterator[Log]:
        with _errors(self._path):
            query = "SELECT game, text, forfeited FROM logs WHERE bot = ? ORDER BY game"
            for game, text, forfeited in self._database.execute(query, [bot]):
                # SQLite lets any column hold text, and the game's number goes into a file's name.
                yield msgspec.convert((game, bot, text, bool(forfeited)), Log)


def _no_longer_held(before: Plan, plan: Plan) -> list[range]:
    known = {games.start for games in before.called_off}
    newly_off = [games for games in plan.called_off if games.start not in known]
    return list(filter(None, [*newly_off, range(plan.last_game + 1, before.last_game + 1)]))


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Unknown:
        raise later_release_error(path.parent) from None
    except (sqlite3.Error, msgspec.DecodeError, IndexError) as error:
        raise locking.failure(path, error) or InputError(
            f"{path} is damaged ({error}). Restore it from a copy, or "
            "play it again with `arena run --fresh`."
        ) from None
