"""Write a run's output files: the CSV tables, the logs, the page and its kind's extra files."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from arena.common import disk
from arena.report import csv_files, logs, profiles, stage_cache
from arena.runs.kinds import kind_of
from arena.runs.results import Run
from arena.store.run_database import RunStore
from arena.store.run_folder import lock_output_files


def write_all(folder: Path, use_cache: bool = False) -> Run:
    """Write all the files. With `use_cache`, the work done for earlier stages is reused."""
    with lock_output_files(folder), RunStore(folder) as store:
        kind = kind_of(store.plan)
        if use_cache:
            analysis = kind.analyse_cached(store, {})
        else:
            analysis = kind.analyse(store.plan, store.games())
        result = kind.result(folder, analysis)

        def writers() -> Iterator[Callable[[], None]]:
            for name, table in result.tables.items():
                content = csv_files.file_content(name, table)
                yield partial(disk.write, folder / f"{name}.csv", content)
            for name in {*csv_files.ONLY_WITH_ROWS} - {*result.tables}:
                yield partial(disk.remove, folder / f"{name}.csv")
            yield partial(stage_cache.write_logs if use_cache else logs.write_all, store)
            everyone = profiles.build_profiles(analysis)
            yield partial(disk.write, folder / "report.html", kind.page(store, analysis, everyone))
            yield from kind.extra_files(store, analysis, result, everyone)

        disk.run_despite_locked_files(writers())
    return result
