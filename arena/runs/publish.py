"""Write a run's output files: the CSV tables, the logs, the page and its kind's extra files."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from arena.common import disk
from arena.report import csv_files, logs, profiles, stage_cache
from arena.runs.kinds import kind_of
from arena.runs.kinds.base import Kind
from arena.runs.results import Run
from arena.stats.analysis import Analysis
from arena.store.database import RunStore
from arena.store.folder import reporting


def write_all(folder: Path, use_cache: bool = False) -> Run:
    """Write all the files. With `use_cache`, the work done for earlier stages is reused."""
    with reporting(folder), RunStore(folder) as store:
        kind = kind_of(store.plan)
        if use_cache:
            analysis = kind.analyse_cached(store, {})
        else:
            analysis = kind.analyse(store.plan, store.games())
        disk.run_despite_locked_files(_writers(kind, store, analysis, use_cache))
    return kind.result(folder, analysis)


def _writers(
    kind: Kind[Any], store: RunStore, analysis: Analysis, use_cache: bool
) -> Iterator[Callable[[], None]]:
    folder, tables = store.folder, kind.tables(analysis)
    for name, table in tables.items():
        yield partial(disk.write, folder / f"{name}.csv", csv_files.file_content(name, table))
    for name in {*csv_files.ONLY_WITH_ROWS} - {*tables}:
        yield partial(disk.remove, folder / f"{name}.csv")
    yield partial(stage_cache.write_logs if use_cache else logs.write_all, store)
    everyone = profiles.of_all(analysis)
    yield partial(disk.write, folder / "report.html", kind.page(store, analysis, everyone))
    yield from kind.extra_files(store, analysis, tables, everyone)
