"""Reads a folder into a form in which two results can be compared.

Names, modes and contents all count. Only dates, think times and random secrets are masked.
"""

import hashlib
import json
import re
import sqlite3
import stat
from contextlib import closing

from arena.store.run_database import decode_game

Snapshot = dict[str, object]
_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?")
# An upload's folder is random, and a digest's name hashes think times.
_RANDOM = re.compile(r"-\d{8}-\d{6}-[0-9a-f]{8}|[0-9a-f-]{33}(?=\.digest)")
_LINK_HASH = re.compile(r'(?<="link":")[0-9a-f]{64}')
_TIMED = ("timing.csv", "report.html", "README.txt")


def take(folder):
    """Map each path under the folder to its mode and its contents."""
    entries = {}
    for path in sorted(folder.rglob("*")):
        name, mode = _RANDOM.sub("", path.relative_to(folder).as_posix()), path.lstat().st_mode
        # Reading a database may remove its journal, which still counts as left behind.
        while name in entries:
            name += "+"
        entries[name] = stat.filemode(mode), path
    return {name: (mode, _contents(path)) for name, (mode, path) in entries.items()}


def fingerprint(folder):
    """Hash a snapshot. Return None if a database has a journal, which reading would change."""
    if any(folder.rglob("*.sqlite-*")):
        return None
    return hashlib.sha256(repr(take(folder)).encode()).digest()


def differences(expected, actual):
    """List how a snapshot differs from the expected one."""
    lost = [f"lacks {name}" for name in expected if name not in actual]
    extra = [f"leaves {name}" for name in actual if name not in expected]
    changed = [name for name in actual if name in expected and actual[name] != expected[name]]
    return [
        *lost,
        *extra,
        *(f"{n} differs: {_first_difference(expected[n], actual[n])}" for n in changed),
    ]


def without_numbers(text):
    return re.sub(r"\d[\d.,]*", "#", text)


def _first_difference(expected, actual):
    one, other = str(expected), str(actual)
    at = next((n for n, pair in enumerate(zip(one, other, strict=False)) if len({*pair}) > 1), 0)
    return " / ".join(text[max(0, at - 40) : at + 40] for text in (one, other))


def _contents(path):
    if not path.is_file():
        return None
    if path.suffix == ".sqlite":
        return _masked(json.dumps(_tables(path), default=repr).replace('\\"', '"'))
    if path.suffix == ".digest":
        return path.stat().st_size > 0
    if path.suffix == ".pyc":
        # Its header holds the source's date.
        return path.read_bytes()[16:]
    text = _masked(path.read_bytes().decode("latin-1"))
    return without_numbers(text) if path.name in _TIMED else text


def _masked(text):
    text = re.sub(r'("pace_s":)[\d.e-]+', r"\1", text)
    return _LINK_HASH.sub("", _RANDOM.sub("", _DATE.sub("DATE", text)))


def _tables(path):
    with closing(sqlite3.connect(path)) as database:
        pragmas = "integrity_check", "user_version", "journal_mode"
        contents = {name: database.execute(f"PRAGMA {name}").fetchall() for name in pragmas}
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (table,) in sorted(tables):
            rows = database.execute(f"SELECT * FROM {table} ORDER BY 1").fetchall()
            contents[table] = sorted(_stable_row(table, row) for row in rows)
    return contents


def _stable_row(table, row):
    """Return a row as text, without the values that are measured or random."""
    if table == "games":
        game = decode_game(row[-1])
        return repr((*row[:-1], game.bots, game.record))
    if table == "checks":
        return without_numbers(repr(row))
    return repr(row[:2] if table == "people" else row)
