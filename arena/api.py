"""arena from Python: `run`, `compare`, `load` and `report`. docs/api.md is the guide."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from arena.config import lineup, loading
from arena.config.arguments import checked
from arena.config.schema import keyword
from arena.config.settings import seed_text
from arena.errors import ArenaError, HostError, InputError, did_you_mean, host_error
from arena.progress import Progress
from arena.report import csvfiles, export, publish, verdict
from arena.runs import comparing, runner, tournaments
from arena.runs.course import Course
from arena.runs.stopping import UntilVerdict
from arena.stats import comparison
from arena.stats.analysis import Analysis, PairedAnalysis, analyse
from arena.store.database import Store, is_run
from arena.store.plan import Question

__all__ = [
    "ArenaError",
    "Comparison",
    "HostError",
    "InputError",
    "Interrupted",
    "Progress",
    "Run",
    "compare",
    "load",
    "report",
    "run",
]

PathLike = str | os.PathLike[str]


class Run:
    """A stored run. Its tables are the CSV files of the same names, unrounded."""

    def __init__(self, folder: Path, analysis: Analysis) -> None:
        self.folder = folder
        self.name = analysis.plan.name
        self.complete = analysis.complete
        self.summary = verdict.summary(analysis)
        self.cautions = verdict.cautions(analysis)
        self.rank_by = analysis.plan.rank_by
        self.skipped = {each.name: each.full_reason for each in analysis.plan.skipped}
        self.rejected = {each.name: each.full_reason for each in analysis.plan.rejected}
        tables = csvfiles.tables(analysis)
        self.standings = tables["standings"]
        self.games = tables["games"]
        self.head_to_head = tables["head_to_head"]
        self.stats = tables["stats"]
        self.faults = tables["faults"]
        self.timing = tables["timing"]
        self.entrants = tables.get("entrants", pd.DataFrame())
        self.differences = tables.get("differences", pd.DataFrame())
        self.versions = tables.get("versions", pd.DataFrame())

    def records(self) -> Iterator[dict[str, Any]]:
        """Every game, as `arena export` prints it."""
        with Store(self.folder) as reader:
            for game in reader.games():
                yield export.game_data(reader.plan, game)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self.folder}: {self.summary}>"


class Comparison(Run):
    """A run with a verdict. A positive difference means that NEW is better, on every metric."""

    def __init__(self, folder: Path, analysis: PairedAnalysis) -> None:
        super().__init__(folder, analysis)
        self._pairing = analysis.pairing
        self.new, self.old = (bot.name for bot in analysis.plan.bots[:2])
        self.new_options, self.old_options = (bot.options for bot in analysis.plan.bots[:2])
        self.seed = analysis.plan.seed
        self.metric, self.margin = self._pairing.question.metric, self._pairing.question.margin
        self.verdict = self._pairing.decision()[0]
        estimate = self._pairing.estimate(self.metric)
        self.difference, self.low, self.high = estimate.difference, estimate.low, estimate.high
        self.games_played = len(analysis.stored.id)
        self.swings = pd.DataFrame(self._pairing.swings, columns=list(comparison.Swing._fields))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """`difference`, `low`, `high` and `standard_error`, indexed by metric."""
        estimates = [asdict(self._pairing.estimate(metric)) for metric in comparison.METRICS]
        index = pd.Index(comparison.METRICS, name="metric")
        return pd.DataFrame(estimates, index=index, dtype=float)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, after the finished games have been stored in `folder`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"the finished games are in {folder}")
        self.folder = folder


@checked
def load(run: PathLike) -> Run:
    """Reads a run's folder, finished or not. A comparison's gives a Comparison."""
    with _host_errors(), Store(Path(run)) as reader:
        return _wrapped(reader.folder, analyse(reader.plan, reader.games()))


@checked
def report(run: PathLike) -> Run:
    """Writes a run's CSV files and page again, as `arena report` does."""
    with _host_errors():
        return _wrapped(Path(run), publish.write_all(Path(run)))


@checked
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
    """Plays, resumes or updates a tournament and writes its files, as `arena run` does.

    `config` is a file, or a dict with the same keys whose paths start at the working folder.
    """
    progress = progress or Progress()
    with _host_errors():
        course = tournaments.course(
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
        return _wrapped(course.folder, _played(course, progress))


@checked
def compare(
    new: PathLike,
    old: PathLike,
    *,
    field: Sequence[PathLike] | None = None,
    metric: str = "score",
    margin: float | None = None,
    max_games: int = comparing.DEFAULT_MAX_GAMES,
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
    """Plays until there is a verdict, as `arena compare` does.

    Each call gets a new folder, unless it is to `resume` the comparison in `out`.
    """
    stopping = UntilVerdict(_question(keyword(metric), margin), max_games)
    progress = progress or Progress()
    if field is not None and len(field) != 3:
        raise InputError("The field is three bots, such as heuristic, heuristic and moon.")
    with _host_errors():
        venue = loading.venue_of(_path(config)).with_workers(workers).trusting(trust)
        opponents = [lineup.named(each) for each in field] if field else lineup.default_field()
        pair = (
            lineup.named(new, new_options, "new_options"),
            lineup.named(old, old_options, "old_options"),
        )
        settings = comparing.config_for(*pair, opponents, venue, seed_text(seed))
        with comparing.course(settings, stopping, _path(out), resume, cluster, progress) as course:
            analysis = _played(course, progress)
    assert isinstance(analysis, PairedAnalysis)
    return Comparison(course.folder, analysis)


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _question(metric: str, margin: float | None) -> Question:
    if metric not in comparison.METRICS:
        hint = did_you_mean(metric, comparison.METRICS)
        raise InputError(f"The metric must be score, win_rate or points.{hint}")
    margin = comparison.DEFAULT_MARGINS[metric] if margin is None else margin
    most = {"score": 6, "win_rate": 1, "points": 26}[metric]
    if not (math.isfinite(margin) and 0 <= margin < most):
        example = comparison.DEFAULT_MARGINS[metric]
        raise InputError(
            f"The margin for {metric} must be from 0 to under {most}, such as {example}."
        )
    return Question(metric, margin)


def _wrapped(where: Path, analysis: Analysis) -> Run:
    if isinstance(analysis, PairedAnalysis):
        return Comparison(where, analysis)
    return Run(where, analysis)


def _played(course: Course, progress: Progress) -> Analysis:
    try:
        return runner.play(course, progress)
    except KeyboardInterrupt:
        if is_run(course.folder):
            raise Interrupted(course.folder) from None
        raise


@contextmanager
def _host_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise host_error(error) from error
