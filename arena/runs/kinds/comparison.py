"""A comparison, as `arena compare` plays it: a gauntlet of two bots that stops at its verdict."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import pandas as pd
from msgspec.structs import asdict

from arena.common import shell
from arena.common.errors import InputError, did_you_mean, later_release_error
from arena.common.progress import Progress
from arena.common.text import one_line
from arena.config.settings import Config, ExecutionConfig, LineUp
from arena.entries.entry import Entry
from arena.report import comparison_summary, csv_files, formatting
from arena.report.html import highlights, page, plots
from arena.report.profiles import Profile
from arena.report.verdict import Verdict, common_cautions, forfeit_cautions
from arena.runs.kinds.base import Batches, Kind, Stages, invalid_plan, read_settings
from arena.runs.results import Run, Table, format_metrics, metrics_table
from arena.scheduling import GAUNTLET, schedule, stages
from arena.scheduling.format import Format
from arena.stats import comparison
from arena.stats.comparison import GAMES_PER_BLOCK, ComparisonAnalysis, Criterion, PairedComparison
from arena.stats.example_deals import Swing
from arena.stats.legacy_verdicts import choose_comparison
from arena.stats.outcomes import METRICS
from arena.store import game_pack
from arena.store.games import StoredGame
from arena.store.plan import Plan
from arena.store.run_database import RunStore, decode_game

DEFAULT_MAX_GAMES = 19_200
# An estimate takes time in proportion to the games, so it is shown anew once they grow this much.
_GROWTH_PER_ESTIMATE = 1.02


def build_criterion(metric: str, margin: float | None) -> Criterion:
    """Check the metric and the margin that a user gave. The margin has a default."""
    if metric not in METRICS:
        hint = did_you_mean(metric, METRICS)
        raise InputError(f"The metric must be score, win_rate or points.{hint}")
    default = comparison.DEFAULT_MARGINS[metric]
    margin = default if margin is None else margin
    limit = {"score": 6, "win_rate": 1, "points": 26}[metric]
    if not (math.isfinite(margin) and 0 <= margin < limit):
        raise InputError(
            f"The margin for {metric} must be from 0 to under {limit}, such as {default}."
        )
    return Criterion(metric, float(margin))


def build_config(
    new: Entry, old: Entry, field: Sequence[Entry], execution: ExecutionConfig, seed: str | None
) -> Config:
    """Build the config. If two bots have the same name, `(new)` and `(old)` are added."""
    if new.name == old.name or {new.name, old.name} & {each.name for each in field}:
        new = replace(new, name=f"{new.name[:70]} (new)")
        old = replace(old, name=f"{old.name[:70]} (old)")
    line_up = LineUp((new, old), tuple(field), in_order=True)
    return Config(f"{new.name} vs {old.name}", execution, line_up, GAUNTLET, seed=seed)


class Comparison(Run):
    """A run with a verdict. A positive difference means that NEW is better, on every metric."""

    def _add_attributes(self, analysis: ComparisonAnalysis) -> None:
        self._pairing, (new, old) = analysis.paired, analysis.plan.bots[:2]
        self.new, self.old = new.name, old.name
        self.new_options, self.old_options = new.options, old.options
        self.seed = analysis.plan.stages[0].seed
        self.metric, self.margin = self._pairing.criterion.metric, self._pairing.criterion.margin
        self.verdict = self._pairing.decision()[0]
        estimate = self._pairing.estimate(self.metric)
        self.difference, self.low, self.high = estimate.difference, estimate.low, estimate.high
        self.games_played = len(analysis.stored.id)
        needed = self._pairing.games_needed() or math.inf
        self.games_needed = comparison_summary.round_games(needed) if needed < math.inf else None
        self._examples = analysis.examples.best()
        self.swings = pd.DataFrame(self._examples, columns=list(Swing._fields))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The `difference`, `low`, `high` and `standard_error` of each metric."""
        return metrics_table(self._pairing.estimate)

    def overview(self, all_metrics: bool = False) -> Iterator[str | Table]:
        better = (
            "takes fewer points" if self.metric == "points" and not all_metrics else "is better"
        )
        yield f"{self.new} against {self.old}. Positive means that {self.new} {better}."
        for name, options in ((self.new, self.new_options), (self.old, self.old_options)):
            if options:
                yield f"Options of {name}: {one_line(json.dumps(options, ensure_ascii=False))}"
        yield format_metrics(self.metrics, self.metric, "difference", all_metrics)
        if self._examples:
            yield "Deals that show how they differ, each with the first choice that did:"
            for swing in self._examples:
                yield f"- {self.new} {self._describe_deal(swing, swing.new_game, swing.new_choice)}"
                yield f"  {self.old} {self._describe_deal(swing, swing.old_game, swing.old_choice)}"
            yield ""

    def _describe_deal(self, swing: Swing, number: int, cards: str) -> str:
        source, game = game_pack.find(self.folder, number)
        choice = comparison_summary.describe_choice(swing, cards)
        points = formatting.describe_points(game, swing.seat, swing.deal, source.rules)
        return f"{choice} and {points}: {shell.replay_command(self.folder, number, swing.deal)}"


@dataclass(frozen=True)
class ComparisonKind(Kind[ComparisonAnalysis]):
    """A run that stops at its verdict. Its sequential test stays valid if the run is extended."""

    name = "comparison"
    stops_early = True
    result_type = Comparison
    criterion: Criterion
    max_games: int = DEFAULT_MAX_GAMES

    def __post_init__(self) -> None:
        if not GAMES_PER_BLOCK <= self.max_games <= schedule.MAX_GAMES:
            raise InputError(
                f"The most games must be from {GAMES_PER_BLOCK} (one block) to "
                f"{schedule.MAX_GAMES:,}."
            )

    @classmethod
    def from_plan(cls, plan: Plan) -> Self:
        criterion = read_settings(plan, Criterion)
        if criterion.metric not in METRICS:
            raise later_release_error(f"The run {plan.name}")
        if plan.is_updated or plan.games_per_block != GAMES_PER_BLOCK:
            raise invalid_plan(plan)
        return cls(criterion)

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self.criterion)

    def count_blocks(self, format: Format, entrants: int) -> int:
        return self.max_games // GAMES_PER_BLOCK

    def plan_stages(
        self, plan: Plan, store: RunStore, batches: Batches, progress: Progress
    ) -> Iterator[Stages]:
        """Yield the stage truncated at the verdict, which discards any games played beyond it."""
        last = max(self.max_games // GAMES_PER_BLOCK, store.counts().last_block)
        paired, reporter = choose_comparison(plan, self.criterion), _ProgressReporter(progress)
        games = chain(store.games(), (decode_game(e.game) for batch in batches for e in batch))
        stored = store.counts().games
        for block in _blocks_in_order(games):
            paired.add(block)
            is_look = paired.blocks % paired.blocks_per_look == 0 or paired.blocks == last
            if is_look and paired.decision()[0] != "undecided":
                last = paired.blocks
                break
            if paired.blocks * GAMES_PER_BLOCK > stored:
                reporter.update(paired)
        yield stages.resize(plan, last).stages

    def analyse(self, plan: Plan, games: Iterable[StoredGame]) -> ComparisonAnalysis:
        return comparison.analyse(plan, choose_comparison(plan, self.criterion), games)

    def verdict(self, analysis: ComparisonAnalysis) -> Verdict:
        cautions = [
            *forfeit_cautions(analysis, analysis.plan.active),
            *common_cautions(analysis),
            *comparison_summary.cautions(analysis),
        ]
        return Verdict(comparison_summary.summary(analysis.plan, analysis.paired), cautions)

    def tables(self, analysis: ComparisonAnalysis) -> dict[str, pd.DataFrame]:
        standings = analysis.standings.reset_index(drop=True)
        return {"standings": standings} | csv_files.common_tables(analysis)

    def page(self, store: RunStore, analysis: ComparisonAnalysis, profiles: list[Profile]) -> str:
        examples = analysis.examples.best()
        swings = list(highlights.swings(store, examples))
        context = {
            "paired": analysis.paired,
            "differences": plots.estimates_with_axes(analysis.paired.estimate),
            "interval_history": plots.interval_history(analysis.paired, GAMES_PER_BLOCK),
            "examples": examples,
            "swings": swings,
            "describe_choice": comparison_summary.describe_choice,
        }
        verdict = self.verdict(analysis)
        return page.render_run(
            "comparison.html", store, analysis, profiles, verdict, context, swings
        )


def _blocks_in_order(games: Iterable[StoredGame]) -> Iterator[list[StoredGame]]:
    """Yield whole blocks in the schedule's order, from games that may come in any order."""
    waiting: defaultdict[int, list[StoredGame]] = defaultdict(list)
    number = 1
    for game in games:
        waiting[game.block].append(game)
        while len(waiting[number]) == GAMES_PER_BLOCK:
            yield sorted(waiting.pop(number), key=lambda game: game.id)
            number += 1


class _ProgressReporter:
    """Shows the state of an undecided comparison, and advises a quicker metric at most once."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._blocks_shown = 0
        self._has_advised = False

    def update(self, paired: PairedComparison) -> None:
        if paired.blocks < _GROWTH_PER_ESTIMATE * self._blocks_shown:
            return
        self._blocks_shown = paired.blocks
        self._progress.estimate(comparison_summary.describe_state(paired))
        if not self._has_advised and (advice := comparison_summary.advise_points(paired)):
            self._progress.say(advice)
            self._has_advised = True
