"""A race: drop weaker candidates until one wins, then measure the winner on new shuffles."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pandas as pd
from msgspec.structs import asdict

from arena.common.errors import InputError, later_release_error
from arena.common.progress import Progress, TableProgress
from arena.common.text import join_words, one_line
from arena.config.race_options import Choices, combinations
from arena.config.settings import LineUp
from arena.entries.entry import Entry, name_key
from arena.report import csv_files, race_summary
from arena.report.formatting import METRIC_LABELS, with_options
from arena.report.html import page, plots
from arena.report.profiles import Profile
from arena.report.verdict import Verdict, common_cautions, forfeit_cautions
from arena.runs.kinds.base import Batches, Kind, Stages, invalid_plan, read_settings
from arena.runs.results import Run, Table, format_metrics, metrics_table
from arena.scheduling import schedule, stages
from arena.scheduling.format import Format
from arena.stats import legacy_verdicts, race_tracker
from arena.stats.comparison import Criterion
from arena.stats.outcomes import METRICS
from arena.stats.race_tracker import RaceAnalysis, RaceState, RaceTracker
from arena.store.games import StoredGame
from arena.store.plan import GAMES_PER_TABLE, Plan, SkippedEntry
from arena.store.run_database import RunStore, decode_game

DEFAULT_GAMES_EACH = 9_600
# After this many blocks, warn if all candidates have played identically.
_ALIKE_BLOCKS = 12


def build_line_up(
    bots: Sequence[Entry], tried: Mapping[str, Choices], wanted: int | None, field: Sequence[Entry]
) -> LineUp:
    """Build the line-up. With options to try, the unchanged first bot precedes the candidates."""
    chosen = combinations(len(bots), tried, wanted)
    for source, times in Counter(bot.source for bot in bots).items():
        if times > 1:
            name = next(bot.name for bot in bots if bot.source == source)
            raise InputError(f"{name} is named twice. Name it once, and vary it with --try.")
    bots = _make_names_unique(bots, field)
    entrants = list(bots)
    if tried:
        entrants[1:] = [
            replace(bots[bot], name=f"{bots[bot].name} #{number}", options=bots[bot].options | own)
            for number, (bot, own) in enumerate(chosen, start=1)
        ]
    return LineUp(tuple(entrants), tuple(field), in_order=True)


def _make_names_unique(bots: Sequence[Entry], field: Sequence[Entry]) -> list[Entry]:
    """Append the end of the path to duplicate names, which versions of a bot often have."""
    names = [bot.name[:40] for bot in bots]
    for suffixes in (
        [one_line(bot.hand_in.source, 1000)[-24:] or "built in" for bot in bots],
        range(1, len(bots) + 1),
    ):
        uses = Counter(map(name_key, [*names, *(each.name for each in field)]))
        names = [
            f"{bot.name[:40]} ({suffix})" if uses[name_key(name)] > 1 else name
            for bot, name, suffix in zip(bots, names, suffixes, strict=True)
        ]
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)]


class Race(Run):
    """The result of a race. While the verdict is `undecided`, `winner` is the current leader."""

    def _add_attributes(self, analysis: RaceAnalysis) -> None:
        plan, tracker = analysis.plan, analysis.tracker
        self.verdict, self.seed = tracker.verdict, plan.stages[0].seed
        self.metric, self.margin = tracker.criterion.metric, tracker.criterion.margin
        leader = plan.bots[tracker.leader]
        self.winner, self.options = leader.name, leader.options
        self.first, self.tried = plan.bots[0].name, tracker.state.tried
        self.games_played = len(analysis.stored.id)
        self.confirming_games = tracker.confirming_games
        self.candidates = race_summary.build_table(plan, tracker)
        self.metrics = metrics_table(tracker.gain)
        gain = tracker.gain(self.metric)
        self.gain = gain.difference if gain else None
        self.low = gain.low if gain else None
        self.high = gain.high if gain else None

    def overview(self, all_metrics: bool = False) -> Iterator[str | Table]:
        note = f"The gap is to the top row, in {METRIC_LABELS[self.metric]}, ± its standard error."
        lines = race_summary.format_rows(self.candidates, self.tried, self.metric)
        yield Table(lines, race_summary.TEXT_COLUMNS, [note], self.folder / "candidates.csv")
        if self.gain is not None:
            yield f"{self.winner} against {self.first}, on new shuffles. Positive is better."
            yield format_metrics(self.metrics, self.metric, "gain", all_metrics)


class _Settings(Criterion, frozen=True):
    tried: tuple[str, ...]


@dataclass(frozen=True)
class RaceKind(Kind[RaceAnalysis]):
    """A run whose games decide who drops out and who wins. `max_games` only limits its length."""

    name = "race"
    stops_early = True
    has_standings = False
    result_type = Race
    criterion: Criterion
    tried: tuple[str, ...]
    """The names of the options that are tried."""
    max_games: int | None = None

    @classmethod
    def from_plan(cls, plan: Plan) -> Self:
        settings = read_settings(plan, _Settings)
        if settings.metric not in METRICS:
            raise later_release_error(f"The run {plan.name}")
        kind = cls(Criterion(settings.metric, settings.margin), settings.tried)
        if plan.is_updated or kind._count_candidates(plan.entrants) < 2:
            raise invalid_plan(plan)
        return kind

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self.criterion) | {"tried": list(self.tried)}

    def check_max_games(self, entrants: int) -> None:
        number = self._count_candidates(entrants)
        minimum = GAMES_PER_TABLE * number
        if self.max_games is not None and not minimum <= self.max_games <= schedule.MAX_GAMES:
            raise InputError(
                f"For {number} candidates, the most games must be from {minimum:,} "
                f"({GAMES_PER_TABLE} each) to {schedule.MAX_GAMES:,}."
            )

    def count_blocks(self, format: Format, entrants: int) -> int:
        return self._last_affordable_block(entrants, self._count_candidates(entrants), 0, 0)

    def plan_stages(
        self, plan: Plan, store: RunStore, batches: Batches, progress: Progress
    ) -> Iterator[Stages]:
        """Yield the stage after each interim analysis, with dropped candidates' games cancelled."""
        tracker = self._start_tracker(plan)
        for game in store.games():
            tracker.add(game)
        yield self._stages_for(plan, tracker)
        _report_progress(plan, tracker, 0, progress)
        for batch in batches:
            blocks, state = tracker.blocks, tracker.state
            for finished in batch:
                tracker.add(decode_game(finished.game))
            if tracker.blocks == blocks:
                continue
            yield self._stages_for(plan, tracker)
            if tracker.state.winner and tracker.state != state:
                progress.say(race_summary.describe_confirmation(plan, tracker))
            _report_progress(plan, tracker, blocks, progress)

    def _start_tracker(self, plan: Plan) -> RaceTracker:
        candidates = self._count_candidates(plan.entrants)
        rule = legacy_verdicts.choose_race_rule(plan, self.criterion, candidates)
        return RaceTracker(plan, rule, self.tried)

    def _stages_for(self, plan: Plan, tracker: RaceTracker) -> Stages:
        so_far = len(tracker.playing), tracker.blocks, tracker.games
        blocks = self._last_affordable_block(plan.entrants, *so_far)
        blocks = max(blocks - blocks % tracker.blocks_per_look, tracker.blocks_per_look)
        if tracker.last_block:
            blocks = min(blocks, tracker.last_block) if self.max_games else tracker.last_block
        called_off = tuple(tracker.state.called_off(plan.entrants, blocks))
        return stages.resize(plan, blocks).with_last_stage(called_off=called_off).stages

    def _count_candidates(self, entrants: int) -> int:
        return len(RaceState(self.tried).candidates(entrants))

    def _last_affordable_block(self, entrants: int, playing: int, blocks: int, games: int) -> int:
        """Return the last block in budget, if `playing` bots remain after `blocks` and `games`."""
        last = DEFAULT_GAMES_EACH // GAMES_PER_TABLE
        if self.max_games is not None:
            last = blocks + (self.max_games - games) // (GAMES_PER_TABLE * playing)
        # Apply the limit on game ids, which cancelled games also use up.
        last = min(last, schedule.MAX_GAMES // (GAMES_PER_TABLE * entrants))
        return max(blocks, last)

    def describe_broken(self, broken: Sequence[SkippedEntry], first: str) -> list[str]:
        """Give each reason once, since one mistyped option breaks all candidates alike."""
        by_reason = defaultdict(list)
        for each in broken:
            by_reason[each.full_reason].append(with_options(each.name, each.options))
        lines = [f"{join_words(bots, 3)}: {reason}" for reason, bots in by_reason.items()]
        if self.tried and [each.name for each in broken] == [first]:
            lines.append(race_summary.defaults_warning(first))
        return lines

    def analyse(self, plan: Plan, games: Iterable[StoredGame]) -> RaceAnalysis:
        return race_tracker.analyse(plan, self._start_tracker(plan), games)

    def verdict(self, analysis: RaceAnalysis) -> Verdict:
        cautions = [
            *forfeit_cautions(analysis, analysis.standings.index),
            *race_summary.cautions(analysis),
            *common_cautions(analysis),
        ]
        return Verdict(race_summary.summary(analysis), cautions)

    def tables(self, analysis: RaceAnalysis) -> dict[str, pd.DataFrame]:
        table = race_summary.build_csv_table(analysis.plan, analysis.tracker)
        return {"candidates": table} | csv_files.common_tables(analysis)

    def page(self, store: RunStore, analysis: RaceAnalysis, profiles: list[Profile]) -> str:
        plan, tracker = analysis.plan, analysis.tracker
        gaps = plots.gap_axis(tracker)
        context = {
            "tracker": tracker,
            "candidates": tracker.standings(),
            "gaps": gaps,
            "differences": plots.estimates_with_axes(tracker.gain),
            "dropouts": plots.dropouts(plan, tracker, gaps),
            "effects": list(race_summary.group_by_option(plan, tracker)),
        }
        verdict = self.verdict(analysis)
        return page.render_run("race.html", store, analysis, profiles, verdict, context)

    def verify_plan(self, plan: Plan, stored: bytearray) -> Iterator[str]:
        return super().verify_plan(plan.with_last_stage(called_off=()), stored)

    def verify_decisions(self, plan: Plan, games: Iterable[StoredGame]) -> Iterable[str]:
        """Check who dropped out. After a kill, the plan may reflect an earlier interim analysis."""
        tracker, stage = self._start_tracker(plan), plan.stages[-1]
        states = [tracker.state]
        states += [tracker.state for game in games if tracker.add(game)]
        possible = (tuple(state.called_off(plan.entrants, stage.block_count)) for state in states)
        # A race that was stopped before its first games may have cancelled none yet.
        if stage.called_off in possible or (not stage.called_off and len(states) == 1):
            return ()
        return ["The race's drop-outs or its winner are not those that its games give."]


def _report_progress(
    plan: Plan, tracker: RaceTracker, blocks_before: int, progress: Progress
) -> None:
    if blocks_before < _ALIKE_BLOCKS <= tracker.blocks and tracker.all_alike:
        progress.warn(race_summary.all_alike_warning(tracker))
    if tracker.blocks:
        progress.estimate(race_summary.describe_state(plan, tracker))
        if isinstance(progress, TableProgress):
            progress.table(partial(race_summary.live_rows, plan, tracker))
