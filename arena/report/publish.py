"""Writes all that a run leaves for its readers."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from arena.common import disk
from arena.report import csv_files, feedback, logs, profiles, stage_cache
from arena.report.html import page
from arena.report.public_view import PublicRun
from arena.stats.analysis import Analysis, PairedAnalysis, RaceAnalysis, analyse
from arena.store.database import RunStore
from arena.store.folder import reporting


def write_all(folder: Path, recalling: bool = False) -> Analysis:
    """`recalling` spares the work that earlier updates have done."""
    with reporting(folder), RunStore(folder) as store:
        analysis = stage_cache.analysis(store) if recalling else analyse(store.plan, store.games())
        disk.as_far_as_allowed(_steps(store, analysis, recalling))
    return analysis


def _steps(store: RunStore, analysis: Analysis, recalling: bool) -> Iterator[Callable[[], None]]:
    folder, tables = store.folder, csv_files.tables(analysis)
    for name, table in tables.items():
        yield partial(disk.write, folder / f"{name}.csv", csv_files.file_content(name, table))
    for name in {*csv_files.ONLY_WITH_ROWS} - {*tables}:
        yield partial(disk.remove, folder / f"{name}.csv")
    yield partial(stage_cache.write_logs if recalling else logs.write_all, store)
    everyone = profiles.of_all(analysis)
    yield partial(disk.write, folder / "report.html", _page(store, analysis, everyone))
    if not store.plan.question:
        yield from feedback.steps(store, analysis, tables, everyone)


def _page(store: RunStore, analysis: Analysis, everyone: list[profiles.Profile]) -> str:
    if isinstance(analysis, PairedAnalysis):
        return page.comparison(store, analysis, everyone)
    if isinstance(analysis, RaceAnalysis):
        return page.race(store, analysis, everyone)
    if store.plan.report == "full":
        return page.tournament(store, analysis, everyone)
    return public_page(store, analysis)


def public_page(store: RunStore, analysis: Analysis) -> str:
    public = PublicRun(store)
    shown = public.shown(analysis)
    return page.tournament(public, shown, profiles.of_all(shown))
