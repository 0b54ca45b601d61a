"""A run's SQLite file, with its plan, games and logs. It has one writer, and no derived figures."""

import hashlib
import os
import re
import sqlite3
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from arena.common.disk import replacing
from arena.common.errors import InputError, later_release_error
from arena.hearts import shuffle
from arena.store import legacy, locking, text_limits, untrusted_runs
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


def _limit_notes(data: bytes) -> bytes:
    if len(data) <= text_limits.NOTE_BYTES_PER_DEAL:
        return data
    game = _decode_game(data)
    notes = text_limits.notes_to_store(game.record.notes)
    return msgspec.msgpack.encode(replace(game, record=game.record._replace(notes=notes)))


class Counts(NamedTuple):
    games: int
    forfeits: int
    last_block: int
    """The last block that has a stored game."""


def is_run(folder: Path) -> bool:
    return os.path.isfile(folder / STORE_FILE)


def stored_plan(folder: Path) -> Plan | None:
    """Return the plan of the run in a folder, or None if there is no run yet."""
    if not is_run(folder):
        return None
    with RunStore(folder) as store:
        return store.plan


def create(folder: Path, plan: Plan, files: Iterable[list[FileRecord]] = ()) -> None:
    """Create a run's database atomically. `files` has a list for each bot."""
    path = folder / STORE_FILE
    with (
        replacing(path) as draft,
        _explain_errors(path),
        closing(sqlite3.connect(draft)) as database,
    ):
        database.execute("PRAGMA journal_mode = OFF")
        with database:
            _upgrade_schema(database)
            database.execute("INSERT INTO plan VALUES (?)", [msgspec.json.encode(plan).decode()])
            _add_files(database, 0, files)


def _add_files(database: sqlite3.Connection, first: int, files: Iterable[list[FileRecord]]) -> None:
    rows = enumerate(map(msgspec.msgpack.encode, files), start=first)
    database.executemany("INSERT INTO files VALUES (?,?)", rows)


def _upgrade_schema(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA user_version = {FORMAT}")
    for table, columns in _TABLES.items():
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
    # This index lets `counts` avoid reading every game.
    database.execute("CREATE INDEX IF NOT EXISTS tally ON games (block, forfeits)")


class RunStore(AbstractContextManager["RunStore"]):
    """An open run. A reader sees it as it was when it was opened, even while play continues."""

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
        untrusted_runs.check_folder(folder)
        with _explain_errors(self._path):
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
        is_current = self._format == FORMAT
        plan = _decode_plan(text) if is_current else legacy.decode_plan(text, self._format)
        if plan.shuffle_method != shuffle.METHOD:
            raise Unknown
        untrusted_runs.check_plan(self.folder, plan)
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

    def __exit__(self, *error: object) -> None:
        if self._write:
            # Leaving WAL mode makes the run a single file, which opens on read-only media too.
            with suppress(sqlite3.Error):
                self._database.executescript("PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE")
        self._database.close()

    def replace_plan(self, plan: Plan, files: Iterable[list[FileRecord]] = ()) -> None:
        """Store a new plan and the `files` of the bots that it adds, in one transaction.

        Games that are no longer planned are deleted. Any change converts the run to `FORMAT`.
        """
        if plan != self.plan:
            self._write_plan(plan, files)

    def _write_plan(self, plan: Plan, files: Iterable[list[FileRecord]] = ()) -> None:
        with _explain_errors(self._path), self._database as database:
            database.execute("UPDATE plan SET json = ?", [msgspec.json.encode(plan).decode()])
            _upgrade_schema(database)
            _add_files(database, len(self.plan.bots), files)
            if gone := _dropped_games(self.plan, plan):
                for table, game in (("games", "id"), ("logs", "game")):
                    among = f"{game} BETWEEN ? AND ? AND ({game} - ?) % ? = 0"
                    ranges = ((each[0], each[-1], each[0], each.step) for each in gone)
                    database.executemany(f"DELETE FROM {table} WHERE {among}", ranges)
                self._count_logs(plan)
        self.plan, self._format, self._has_files = plan, FORMAT, True

    def add(self, results: Iterable[FinishedGame]) -> list[FinishedGame]:
        """Store games in one transaction, and return those that were new and are still planned."""
        if self._format < FORMAT:
            self._write_plan(self.plan)
        new = []
        with _explain_errors(self._path), self._database as database:
            for result in (each for each in results if self.plan.has_game(each.id)):
                row = result.id, result.block, result.forfeits, _limit_notes(result.game)
                if database.execute("INSERT OR IGNORE INTO games VALUES (?,?,?,?)", row).rowcount:
                    new.append(result)
                    for log in result.logs:
                        self._store_log(log)
        return new

    def add_to_logs(self, logs: Iterable[Log]) -> None:
        """Store output that arrived after its game was stored."""
        with _explain_errors(self._path), self._database:
            for log in (each for each in logs if self.plan.has_game(each.game)):
                self._store_log(log)

    def _store_log(self, log: Log) -> None:
        if self._reserve_log_space(log):
            self._database.execute(
                "INSERT INTO logs VALUES (?,?,?,?) "
                "ON CONFLICT (bot, game) DO UPDATE SET text = text || excluded.text",
                (log.bot, log.game, log.forfeited, log.text),
            )

    def _reserve_log_space(self, log: Log) -> bool:
        """Tell whether to keep a log. Keep the lowest-numbered forfeits, as faults.csv does."""
        if not log.forfeited:
            before = self._logged[log.bot]
            self._logged[log.bot] += text_limits.size_of(log.text)
            return before < text_limits.LOG_BYTES
        games = self._forfeits_logged[log.bot]
        if (index := bisect(games, log.game)) >= text_limits.FORFEIT_LOGS:
            return False
        games.insert(index, log.game)
        if len(games) > text_limits.FORFEIT_LOGS:
            last = log.bot, games.pop()
            self._database.execute("DELETE FROM logs WHERE bot = ? AND game = ?", last)
        return True

    def stored_mask(self) -> bytearray:
        """Return a byte for each game id, which is 1 if the game is stored."""
        mask = bytearray(self.plan.last_game + 1)
        with _explain_errors(self._path):
            for (game,) in self._database.execute("SELECT id FROM games"):
                mask[game] = 1
        return mask

    def counts(self) -> Counts:
        with _explain_errors(self._path):
            query = "SELECT count(*), total(forfeits), coalesce(max(block), 0) FROM games"
            games, forfeits, block = self._database.execute(query).fetchone()
        return Counts(games, int(forfeits), block)

    def games(self, among: range | None = None) -> Iterator[StoredGame]:
        with _explain_errors(self._path):
            for (data,) in self._select_games(among):
                yield decode_game(data)

    def fingerprint(self, among: range) -> str:
        """Hash these games as they are stored, without decoding them."""
        digest = hashlib.sha256()
        with _explain_errors(self._path):
            for (data,) in self._select_games(among):
                digest.update(data)
        return digest.hexdigest()

    def _select_games(self, ids: range | None) -> sqlite3.Cursor:
        where = "" if ids is None else f"WHERE id >= {ids.start} AND id < {ids.stop}"
        return self._database.execute(f"SELECT msgpack FROM games {where} ORDER BY id")

    def game(self, number: int) -> StoredGame:
        if 0 < number <= self.plan.last_game:
            query = "SELECT msgpack FROM games WHERE id = ?"
            with _explain_errors(self._path):
                for (data,) in self._database.execute(query, (number,)):
                    return decode_game(data)
        raise InputError(f"{self.folder} holds no game {number}. Its games.csv lists its games.")

    def files(self, bot: int) -> list[FileRecord] | None:
        """Return the list of a bot's files, or None if the run did not record it."""
        with _explain_errors(self._path):
            query = "SELECT msgpack FROM files WHERE bot = ?"
            row = self._database.execute(query, [bot]).fetchone() if self._has_files else None
            return list(_decode_files(row[0])) if row else None

    def logs(self, bot: int) -> Iterator[Log]:
        with _explain_errors(self._path):
            query = "SELECT game, text, forfeited FROM logs WHERE bot = ? ORDER BY game"
            for game, text, forfeited in self._database.execute(query, [bot]):
                # Validate types: SQLite allows text in any column, and `game` goes in a file name.
                yield msgspec.convert((game, bot, text, bool(forfeited)), Log)


def _dropped_games(before: Plan, plan: Plan) -> list[range]:
    known = {games.start for games in before.called_off}
    newly_off = [games for games in plan.called_off if games.start not in known]
    return list(filter(None, [*newly_off, range(plan.last_game + 1, before.last_game + 1)]))


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Unknown:
        raise later_release_error(path.parent) from None
    except (sqlite3.Error, msgspec.DecodeError, IndexError) as error:
        raise locking.explain_error(path, error) or InputError(
            f"{path} is damaged ({error}). Restore it from a copy, or "
            "play it again with `arena run --fresh`."
        ) from None
