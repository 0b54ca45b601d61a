"""Writes all that a run leaves for its readers."""

from pathlib import Path

from arena import disk
from arena.report import csvfiles, feedback, logs, profiles
from arena.report.html import page
from arena.stats.analysis import Analysis, PairedAnalysis, analyse
from arena.store.database import Store
from arena.store.folder import reporting


def write_all(folder: Path) -> Analysis:
    with reporting(folder), Store(folder) as store:
        analysis = analyse(store.plan, store.games())
        tables = csvfiles.tables(analysis)
        for name, table in tables.items():
            disk.write(folder / f"{name}.csv", csvfiles.csv_text(table))
        logs.write_all(store)
        everyone = profiles.of_all(analysis)
        if isinstance(analysis, PairedAnalysis):
            disk.write(folder / "report.html", page.comparison(store, analysis, everyone))
        else:
            disk.write(folder / "report.html", page.tournament(store, analysis, everyone))
            feedback.write_all(store, analysis, tables, everyone)
    return analysis
