"""Turn the config and the flags of `arena run` into a request for the runner."""

from dataclasses import replace
from pathlib import Path

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.config import competitions, loading
from arena.config.settings import Config, LineUp
from arena.runs import finals
from arena.runs.folder_selection import find_run_folder
from arena.runs.kinds.tournament import TournamentKind
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.store.run_database import is_run

_HINTS = RecoveryHints(
    restart="--fresh moves this run aside and starts again",
    freeze="--frozen goes on with the bots that the run has",
    skip="--skip-broken",
    update="--update takes in these changes and keeps the games played",
)


def build(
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
    out = out or find_run_folder(config, source.parent if isinstance(source, Path) else Path())
    if frozen and not is_run(out):
        config = loading.load(source)
    config = finals.inherit_settings(config.with_overrides(workers, games, seed), out, fresh)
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
    ignored = None if config.line_up else _read_line_up(source, progress)
    config = finals.add_finalists(config, out, fresh, progress)
    kind = TournamentKind(config.games_per_bot)
    return RunRequest(config, kind, out, hints, fresh, skip_broken, cluster, update, ignored)


def _why_no_update(config: Config) -> str:
    if config.line_up and config.line_up.final:
        return "A final's bots are fixed, so it takes no --update. Play it again with --fresh."
    if not config.format.can_update:
        return (
            f"--update is for round robins and gauntlets, and not for {config.format.name}. "
            "Leave it out, or start again with --fresh and another format."
        )
    return ""


def _read_line_up(source: loading.Source, progress: Progress) -> LineUp | None:
    try:
        return loading.load(source).line_up
    except InputError:
        progress.say("The config's bots can't be read, so --frozen can't say whom it leaves out.")
        return None
