"""Writes all that a run leaves for its readers."""

from pathlib import Path

from arena.report import feedback, files, page, profiles
from arena.stats.results import Results, analyse
from arena.store import Store


def write_all(folder: Path) -> Results:
    with Store(folder) as store:
        results = analyse(store.plan, store.games())
        tables = files.tables(results)
        for name, table in tables.items():
            files.write(folder / f"{name}.csv", files.csv_text(table))
        files.write_logs(store)
        everyone = profiles.of_all(results)
        files.write(folder / "report.html", page.report(store, results, everyone))
        if not store.plan.question:
            feedback.write_all(store, results, tables, everyone)
    return results
