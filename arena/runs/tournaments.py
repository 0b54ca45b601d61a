"""The course of `arena run`: a config's bots, for a fixed number of games."""

import os
from dataclasses import replace
from pathlib import Path

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import posix_name, safe_name
from arena.config import competitions, loading
from arena.config.settings import Config, LineUp
from arena.entries import sources
from arena.runs import finals
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.runs.stopping import FixedLength
from arena.store import labels
from arena.store.database import is_run, stored_plan
from arena.store.folder import RESULTS

_HINTS = RecoveryHints(
    restart="--fresh moves this run aside and starts again",
    freeze="--frozen goes on with the bots that the run has",
    skip="--skip-broken",
    update="--update takes in these changes and keeps the games played",
)


def course(
    source: loading.Source,
    progress: Progress,
    *,
    out: Path | None,
    workers: int | None,
    games: int | None,
    seed: str | int | None,
    fresh: bool,
    frozen: bool,
    skip_broken: bool,
    cluster: str | None,
    update: bool,
) -> RunRequest:
    if fresh and frozen:
        raise InputError("--fresh starts again and --frozen goes on. Choose one.")
    if update and frozen:
        raise InputError(
            "--update takes in changed entries and --frozen leaves them out. Choose one."
        )
    config = loading.load(source, with_bots=not frozen)
    out = out or run_folder(config, source.parent if isinstance(source, Path) else Path())
    if frozen and not is_run(out):
        config = loading.load(source)
    config = finals.with_inherited(config.overridden(workers, games, seed), out, fresh)
    if config.line_up:
        config = competitions.with_required_sandbox(config, config.line_up.everyone)
    hints = _HINTS
    if obstacle := _why_no_update(config):
        if update:
            raise InputError(obstacle)
        hints = hints._replace(update=None)
    if update and config.seed:
        progress.warn("--update ignores the seed that is set: a new bot could have known it.")
        config = replace(config, seed=None)
    if update and not is_run(out):
        progress.say(f"{out} holds no run, so this begins one. To update another, give --out.")
    ignored_line_up = None if config.line_up else _listed(source, progress)
    config = finals.seated(config, out, fresh, progress)
    stopping = FixedLength(config.games_per_bot)
    return RunRequest(
        config, stopping, out, hints, fresh, skip_broken, cluster, update, ignored_line_up
    )


def run_folder(config: Config, home: Path) -> Path:
    """Chooses the folder for a config that lies in `home`: that of its run, if one has begun.

    A competition's new run goes into the competition's folder, and any other into the current one.
    """
    own, here, above = (
        each / RESULTS / folder_name(config, each / RESULTS)
        for each in (home, Path(), home / os.pardir)
    )
    if not competitions.is_competition(home):
        return own if is_run(own) and not is_run(here) else here
    if is_run(own):
        return own
    elsewhere = [above] if competitions.is_competition(Path()) else [here, above]
    return next((run for run in elsewhere if _is_run_of(home, run)), own)


def _is_run_of(competition: Path, run: Path) -> bool:
    """Says whether a run is this competition's, and not that of another with the same name.

    It is if most of its entries' paths are there, or if one of them has the very same files.
    """
    if not (plan := stored_plan(run)):
        return False
    paths = (competition / source for source in plan.sources)
    known = [path for path in paths if path.exists() or labels.path_of(path).exists()]
    if not plan.sources or 2 * len(known) > len(plan.sources):
        return True
    hashes = {bot.hash for bot in plan.bots}
    return any(sources.digest(path) in hashes for path in known)


def folder_name(config: Config, results: Path) -> str:
    """A run that an earlier release began keeps its folder, even if Windows could not have it."""
    earlier = posix_name(config.name)
    return earlier if is_run(results / earlier) else safe_name(config.name, set())


def _why_no_update(config: Config) -> str:
    if config.line_up and config.line_up.final:
        return "A final's bots are fixed, so it takes no --update. Play it again with --fresh."
    if not config.format.can_update:
        return (
            f"--update is for round robins and gauntlets, and not for {config.format.name}. "
            "Leave it out, or start again with --fresh and another format."
        )
    return ""


def _listed(source: loading.Source, progress: Progress) -> LineUp | None:
    try:
        return loading.load(source).line_up
    except InputError:
        progress.say("The config's bots can't be read, so --frozen can't say whom it leaves out.")
        return None
