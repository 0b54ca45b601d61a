"""The course of `arena compare`: a gauntlet of two that stops at its verdict. A race shares it."""

import itertools
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import safe_name
from arena.config.settings import Config, ExecutionConfig, LineUp
from arena.entries.entry import Entry
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.runs.stopping import Stopping, kind_of
from arena.scheduling import GAUNTLET
from arena.store.folder import RESULTS, holds_run

DEFAULT_MAX_GAMES = 19_200
_HINTS = RecoveryHints(restart="leave out --resume, which starts again in a new folder")


def config_for(
    new: Entry, old: Entry, field: Sequence[Entry], execution: ExecutionConfig, seed: str | None
) -> Config:
    """Two bots of one name, or of a name that the field has, are told apart."""
    if new.name == old.name or {new.name, old.name} & {each.name for each in field}:
        new = replace(new, name=f"{new.name[:70]} (new)")
        old = replace(old, name=f"{old.name[:70]} (old)")
    line_up = LineUp((new, old), tuple(field), in_order=True)
    return Config(f"{new.name} vs {old.name}", execution, line_up, GAUNTLET, seed=seed)


@contextmanager
def course(
    config: Config,
    stopping: Stopping,
    out: Path | None,
    resume: bool,
    cluster: str | None,
    progress: Progress,
) -> Iterator[RunRequest]:
    """A folder that was made for it is taken away again if the run never begins."""
    kind = kind_of(stopping)
    if resume and out is None:
        raise InputError(f"--resume goes on with the {kind} in --out. Add --out and its folder.")
    if resume and out and _is_free(out):
        progress.say(f"{out} holds nothing to resume, so the {kind} starts there.")
    where = out if resume and out else _new_folder(config.name, out)
    if out and where != out:
        progress.warn(f"{out} is in use, so this {kind} goes to {where}.")
    try:
        yield RunRequest(config, stopping, where, _HINTS, cluster=cluster)
    finally:
        if where != out:
            with suppress(OSError):
                where.rmdir()


def _is_free(folder: Path) -> bool:
    return not (folder.is_dir() and any(folder.iterdir()))


def _new_folder(name: str, out: Path | None) -> Path:
    """A folder that no other call has. One that the user names is used if it is new or empty."""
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
    for number in itertools.count(1):
        path = parent / (stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            path.mkdir()
            return path
    raise AssertionError
