"""Writes all that a run leaves for its readers."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from arena import disk
from arena.report import csvfiles, feedback, logs, profiles, recall
from arena.report.audience import PublicRun
from arena.report.html import page
from arena.stats.analysis import Analysis, PairedAnalysis, RaceAnalysis, analyse
from arena.store.database import Store
from arena.store.folder import reporting


def write_all(folder: Path, recalling: bool = False) -> Analysis:
    """`recalling` spares the work that earlier updates have done."""
    with reporting(folder), Store(folder) as store:
        analysis = recall.analysis(store) if recalling else analyse(store.plan, store.games())
        disk.as_far_as_allowed(_steps(store, analysis, recalling))
    return analysis


def _steps(store: Store, analysis: Analysis, recalling: bool) -> Iterator[Callable[[], None]]:
    folder, tables = store.folder, csvfiles.tables(analysis)
    for name, table in tables.items():
        yield partial(disk.write, folder / f"{name}.csv", csvfiles.file_content(name, table))
    for name in {*csvfiles.ONLY_WITH_ROWS} - {*tables}:
        yield partial(disk.remove, folder / f"{name}.csv")
    yield partial(recall.write_logs if recalling else logs.write_all, store)
    everyone = profiles.of_all(analysis)
    yield partial(disk.write, folder / "report.html", _page(store, analysis, everyone))
    if not store.plan.question:
        yield from feedback.steps(store, analysis, tables, everyone)


def _page(store: Store, analysis: Analysis, everyone: list[profiles.Profile]) -> str:
    if isinstance(analysis, PairedAnalysis):
        return page.comparison(store, analysis, everyone)
    if isinstance(analysis, RaceAnalysis):
        return page.race(store, analysis, everyone)
    if store.plan.report == "full":
        return page.tournament(store, analysis, everyone)
    return public_page(store, analysis)


def public_page(store: Store, analysis: Analysis) -> str:
    public = PublicRun(store)
    shown = public.shown(analysis)
    return page.tournament(public, shown, profiles.of_all(shown))
