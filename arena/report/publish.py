"""Writes all that a run leaves for its readers."""

from pathlib import Path

from arena.report import files
from arena.stats.results import Results, analyse
from arena.store import Store


def write_all(folder: Path) -> Results:
    with Store(folder) as store:
        results = analyse(store.plan, store.games())
        files.write_tables(folder, results)
        files.write_logs(store)
    return results
