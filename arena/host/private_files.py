"""List the paths that no entry may include, and that no bot may see."""

import sys
from collections.abc import Iterable
from pathlib import Path

from arena.common.disk import relative_path
from arena.config.competitions import ENTRIES, GRADES, REPLACED, SIMILAR
from arena.config.settings import ExecutionConfig
from arena.entries.entry import Entry
from arena.host import build_cache
from arena.store.run_folder import RESULTS, SITE, holds_run


def private_paths(execution: ExecutionConfig, run: Path | None) -> set[Path]:
    """Return the paths that contain a seed, which no entry may include: the config and runs."""
    parent = run.parent if run else RESULTS
    runs = filter(holds_run, parent.iterdir() if parent.is_dir() else ())
    return {
        path.resolve() for path in (run, execution.file, execution.base / ".git", *runs) if path
    }


def hidden_paths(execution: ExecutionConfig, run: Path | None, sources: Iterable[str]) -> set[Path]:
    """Return the paths that a sandbox must hide, even inside a mount or a runtime's folder."""
    names = (RESULTS.name, ENTRIES, REPLACED, SITE, GRADES, SIMILAR, *sources)
    paths = {path.resolve() for path in (RESULTS, *(execution.base / name for name in names))}
    # Don't hide a folder that contains a mount or the bots' Python, which bots need.
    python = Path(execution.machine.python or sys.executable)
    needed = [path.resolve() for path in (*execution.machine.mounts, python.parent)]
    hidden = {path for path in paths if not any(each.is_relative_to(path) for each in needed)}
    builds = build_cache.folder()
    return hidden | private_paths(execution, run) | ({builds.resolve()} if builds else set())


def source_paths(entries: Iterable[Entry], execution: ExecutionConfig) -> set[str]:
    """Return the entries' paths, relative to the config's folder, as text that can be stored."""
    paths = {relative_path(execution.base, each.source) for each in entries if not each.builtin}
    return set(filter(str.isprintable, paths))
