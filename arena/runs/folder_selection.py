"""Choose the folder of a run."""

import itertools
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import safe_name
from arena.config import competitions
from arena.config.settings import Config
from arena.entries import sources
from arena.store import labels
from arena.store.run_database import is_run, stored_plan
from arena.store.run_folder import RESULTS, holds_run


def find_run_folder(config: Config, home: Path) -> Path:
    """Choose the run folder for a config located in `home`, preferring an existing run.

    A competition's new run goes into the competition's folder, and any other into the current one.
    """
    name = RESULTS / safe_name(config.name, set())
    own, here, above = home / name, name, home / os.pardir / name
    if not competitions.is_competition(home):
        return own if is_run(own) and not is_run(here) else here
    if is_run(own):
        return own
    elsewhere = [above] if competitions.is_competition(Path()) else [here, above]
    return next((run for run in elsewhere if _is_run_of(home, run)), own)


def _is_run_of(competition: Path, run: Path) -> bool:
    """Tell whether a run is this competition's, and not that of another with the same name.

    True if most of the run's entry paths exist in the competition, or one has identical files.
    """
    if not (plan := stored_plan(run)):
        return False
    paths = (competition / source for source in plan.sources)
    known = [path for path in paths if path.exists() or labels.path_of(path).exists()]
    if not plan.sources or 2 * len(known) > len(plan.sources):
        return True
    hashes = {bot.hash for bot in plan.bots}
    return any(sources.digest(path) in hashes for path in known)


@contextmanager
def new_run_folder(
    name: str, kind: str, out: Path | None, resume: bool, progress: Progress
) -> Iterator[Path]:
    """Yield `out` when resuming, or else a new folder, which is removed if no run begins in it."""
    if resume and out is None:
        raise InputError(f"--resume goes on with the {kind} in --out. Add --out and its folder.")
    if resume and out and _is_free(out):
        progress.say(f"{out} holds nothing to resume, so the {kind} starts there.")
    folder = out if resume and out else _make_folder(name, out)
    if out and folder != out:
        progress.warn(f"{out} is in use, so this {kind} goes to {folder}.")
    try:
        yield folder
    finally:
        if folder != out:
            with suppress(OSError):
                folder.rmdir()


def _is_free(folder: Path) -> bool:
    return not (folder.is_dir() and any(folder.iterdir()))


def _make_folder(name: str, out: Path | None) -> Path:
    """Create a unique folder. `out` itself is used if it is new or empty."""
    if out and _is_free(out):
        return out
    plain = safe_name(re.sub(r"[ (),]+", "-", name), set())
    if out and not holds_run(out):
        parent, stem = out, plain
    elif out:
        parent, stem = out.absolute().parent, out.absolute().name
    else:
        stamp = time.strftime("%Y%m%d-%H%M%S")
        parent, stem = RESULTS, f"{plain}-{stamp}"
    parent.mkdir(parents=True, exist_ok=True)
    path, numbers = parent / stem, itertools.count(2)
    while True:
        with suppress(FileExistsError):
            path.mkdir()
            return path
        path = parent / f"{stem}-{next(numbers)}"
