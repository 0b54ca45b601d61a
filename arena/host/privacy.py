"""What no entry may take with it, and what no bot may see."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from arena.config.settings import Config
from arena.store.folder import holds_run


def private_paths(config: Config, run: Path) -> set[Path]:
    """What holds a seed, and is no part of any entry: the config, this run and those beside it."""
    beside = run.parent.iterdir() if run.parent.is_dir() else ()
    paths = [run, config.base / ".git", *filter(holds_run, beside)]
    return {path.resolve() for path in [*paths, *filter(None, [config.file])]}


def hidden_paths(config: Config, run: Path, sources: Iterable[str] = ()) -> set[Path]:
    """What a sandbox must cover where a mount or a runtime would show it."""
    names = ("results", "entries", "replaced", *sources, *sources_of(config))
    paths = {path.resolve() for path in (Path("results"), *(config.base / name for name in names))}
    # What holds a mount or the Python can't be hidden without hiding those.
    needed = [
        path.resolve() for path in (*config.mounts, Path(config.python or sys.executable).parent)
    ]
    hidden = {path for path in paths if not any(each.is_relative_to(path) for each in needed)}
    return hidden | private_paths(config, run)


def sources_of(config: Config) -> tuple[str, ...]:
    own = [each.source for each in (*config.bots, *config.field) if not each.builtin]
    found = {os.path.relpath(source, config.base) for source in own}
    # The store holds only text.
    return tuple(sorted(filter(str.isprintable, found.union(config.earlier_sources))))
