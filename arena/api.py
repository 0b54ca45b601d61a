"""The Python API, which does what the commands do. docs/api.md is the guide."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from arena.common.errors import ArenaError, HostError, InputError, host_error
from arena.common.progress import Progress
from arena.common.text import join_words
from arena.competition.grading import class_to_grade
from arena.competition.grading.command import Grades, Uploads, grade
from arena.competition.sync import open_roster, sync_before_run
from arena.config import competitions, lineup, loading
from arena.config.api_arguments import check_arguments
from arena.config.race_options import parse_choices
from arena.config.settings import Conditions, Config, ExecutionConfig, seed_text
from arena.config.value_reader import normalize_keyword
from arena.devtools import review as reviewing
from arena.entries.entry import Entry
from arena.report.review.costs import Review
from arena.report.training_data import read_decisions
from arena.runs import output_files, runner, tournament_request
from arena.runs.folder_selection import new_run_folder
from arena.runs.kinds import comparison, kind_of
from arena.runs.kinds.base import Kind
from arena.runs.kinds.comparison import Comparison, ComparisonKind
from arena.runs.kinds.race import Race, RaceKind, build_line_up
from arena.runs.results import Run
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.scheduling import GAUNTLET
from arena.store.run_database import RunStore, is_run, stored_plan

__all__ = [
    "ArenaError",
    "Comparison",
    "Grades",
    "HostError",
    "InputError",
    "Interrupted",
    "Progress",
    "Race",
    "Review",
    "Run",
    "compare",
    "decisions",
    "grades",
    "load",
    "race",
    "report",
    "review",
    "run",
]

PathLike = str | os.PathLike[str]


class Interrupted(KeyboardInterrupt):
    """The call was stopped by Ctrl-C, and the finished games are stored in `folder`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"the finished games are in {folder}")
        self.folder = folder


@check_arguments
def load(run: PathLike) -> Run:
    """Read a run's folder, finished or not. The result may be a Comparison or a Race."""
    with _host_errors(), RunStore(Path(run)) as store:
        kind = kind_of(store.plan)
        return kind.result(store.folder, kind.analyse(store.plan, store.games()))


@check_arguments
def report(run: PathLike) -> Run:
    """Write a run's CSV files and page again, as `arena report` does."""
    with _host_errors():
        return output_files.write_all(Path(run))


@check_arguments
def decisions(run: PathLike, bot: str | None = None) -> Iterator[dict[str, Any]]:
    """Yield the decisions in a run or a feedback folder, as `arena export --decisions` does."""
    with _host_errors():
        yield from read_decisions(Path(run), bot)


@check_arguments
def run(
    config: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    workers: int | None = None,
    games: int | None = None,
    seed: str | int | None = None,
    fresh: bool = False,
    frozen: bool = False,
    skip_broken: bool = False,
    update: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play, resume or update a tournament and write its files, as `arena run` does.

    `config` is a file, or a dict with the same keys and paths relative to the working folder.
    """
    progress = progress or Progress()
    with _host_errors():
        if not (frozen or isinstance(config, Mapping)):
            sync_before_run(Path(config), progress)
        request = tournament_request.build(
            config if isinstance(config, Mapping) else Path(config),
            progress,
            out=_path(out),
            workers=workers,
            games=games,
            seed=seed,
            fresh=fresh,
            frozen=frozen,
            skip_broken=skip_broken,
            update=update,
            cluster=cluster,
        )
        return _play(request, progress)


@check_arguments
def compare(
    new: PathLike,
    old: PathLike,
    *,
    field: Sequence[PathLike] | None = None,
    metric: str = "score",
    margin: float | None = None,
    max_games: int = comparison.DEFAULT_MAX_GAMES,
    seed: str | int | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    new_options: Mapping[str, Any] | None = None,
    old_options: Mapping[str, Any] | None = None,
    config: PathLike | None = None,
    resume: bool = False,
    trust: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Compare two bots until there is a verdict, as `arena compare` does.

    Each call gets a new folder, unless `resume` is set, which continues the comparison in `out`.
    """
    kind = ComparisonKind(comparison.build_criterion(normalize_keyword(metric), margin), max_games)
    progress = progress or Progress()
    with _host_errors():
        pair = (
            lineup.resolve_bot(new, new_options, "new_options"),
            lineup.resolve_bot(old, old_options, "old_options"),
        )
        opponents = _resolve_field(field)
        everyone = [*pair, *opponents]
        execution = _choose_execution(config, everyone, out if resume else None, progress)
        execution = execution.with_workers(workers).with_trust(trust)
        settings = comparison.build_config(*pair, opponents, execution, seed_text(seed))
        return cast(Comparison, _play_in_new_folder(settings, kind, out, resume, cluster, progress))


@check_arguments
def race(
    bots: Sequence[PathLike] | PathLike,
    *,
    tries: Mapping[str, Sequence[Any] | str] | None = None,
    candidates: int | None = None,
    options: Mapping[str, Any] | None = None,
    field: Sequence[PathLike] | None = None,
    metric: str = "score",
    margin: float | None = None,
    max_games: int | None = None,
    seed: str | int | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    config: PathLike | None = None,
    resume: bool = False,
    trust: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Race:
    """Find the best of many bots or options, as `arena race` does.

    `tries` has a list of values for each option, or text as `--try` takes it, such as `"0:12"`.
    """
    criterion = comparison.build_criterion(normalize_keyword(metric), margin)
    tried = parse_choices(tries or {})
    progress = progress or Progress()
    texts = [bots] if isinstance(bots, str | os.PathLike) else bots
    with _host_errors():
        named = lineup.resolve_bots([os.fspath(each) for each in texts], options or {})
        line_up = build_line_up(named, tried, candidates, _resolve_field(field))
        execution = _choose_execution(config, line_up.everyone, out if resume else None, progress)
        execution = execution.with_workers(workers).with_trust(trust)
        kind = RaceKind(criterion, tuple(tried), max_games)
        kind.check_max_games(len(line_up.bots))
        name = f"Race of {join_words(list(dict.fromkeys(bot.name for bot in named)), 3)}"
        settings = Config(name, execution, line_up, GAUNTLET, seed=seed_text(seed))
        return cast(Race, _play_in_new_folder(settings, kind, out, resume, cluster, progress))


@check_arguments
def grades(
    competition: PathLike,
    *,
    into: PathLike | None = None,
    column: str | None = None,
    to: PathLike | None = None,
    feedback: PathLike | None = None,
    games: int | None = None,
    workers: int | None = None,
    fresh: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Grades:
    """Play or update a competition's grading run, and write the files, as `arena grades` does."""
    folder, uploads = Path(competition), Uploads(_path(into), column, _path(to), _path(feedback))
    with _host_errors():
        with open_roster(folder) as db:
            config = loading.load(folder / competitions.CONFIG, allow_empty=True)
            config = config.with_overrides(workers, games, None)
            hints = RecoveryHints("--fresh moves this run aside and grades everybody again")
            graded = class_to_grade.read(db, config, hints, fresh, cluster)
        with _keeping_games(graded.request.folder):
            return grade(graded, uploads, progress or Progress())


@check_arguments
def review(
    run: PathLike,
    bot: str | None = None,
    *,
    coach: PathLike = "expert",
    coach_options: Mapping[str, Any] | None = None,
    games: int = reviewing.DEFAULT_GAMES,
    out: PathLike | None = None,
    workers: int | None = None,
    config: PathLike | None = None,
    progress: Progress | None = None,
) -> Review:
    """Find where a bot lost most and write the files, as `arena review` does.

    `run` may be a feedback folder, and `bot` is then its owner unless another is named.
    """
    with _host_errors():
        entry = lineup.resolve_bot(coach, coach_options, "coach_options")
        progress = progress or Progress()
        execution = competitions.choose_execution(_path(config), [entry], progress)
        execution = execution.with_workers(workers)
        return reviewing.review(Path(run), bot, entry, games, execution, _path(out), progress)


def _choose_execution(
    config: PathLike | None, entries: Sequence[Entry], resumed: PathLike | None, progress: Progress
) -> ExecutionConfig:
    """Choose the rules, limits and machine settings of a comparison or a race.

    An automatically detected competition config does not change a resumed run's rules.
    """
    execution = competitions.choose_execution(_path(config), entries, progress)
    if execution.file and not config and resumed and (plan := stored_plan(Path(resumed))):
        return replace(execution, conditions=Conditions(plan.rules, plan.limits))
    return execution


def _resolve_field(field: Sequence[PathLike] | None) -> list[Entry]:
    if field is None:
        return lineup.default_field()
    if len(field) != 3:
        raise InputError("The field is three bots, such as heuristic, heuristic and moon.")
    return lineup.as_field([lineup.resolve_bot(each) for each in field])


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _play_in_new_folder(
    config: Config,
    kind: Kind[Any],
    out: PathLike | None,
    resume: bool,
    cluster: str | None,
    progress: Progress,
) -> Run:
    hints = RecoveryHints(restart="leave out --resume, which starts again in a new folder")
    with new_run_folder(config.name, kind.name, _path(out), resume, progress) as folder:
        return _play(RunRequest(config, kind, folder, hints, cluster=cluster), progress)


def _play(request: RunRequest, progress: Progress) -> Run:
    with _keeping_games(request.folder):
        return runner.play(request, progress)


@contextmanager
def _keeping_games(folder: Path) -> Iterator[None]:
    """Turn Ctrl-C into `Interrupted`, once the run in this folder has begun."""
    try:
        yield
    except KeyboardInterrupt:
        if is_run(folder):
            raise Interrupted(folder) from None
        raise


@contextmanager
def _host_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise host_error(error) from error
