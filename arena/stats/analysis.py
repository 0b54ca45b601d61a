"""Compute all figures of a run, as a pure function of its plan and its games in id order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec import structs

from arena.common.errors import later_release_error
from arena.hearts.record import Fault
from arena.stats import ratings, standings
from arena.stats.aggregates import Aggregates, aggregate_in_batches
from arena.stats.dependence import Dependence, find_dependence
from arena.stats.outcomes import METRICS, Flags, Floats, Outcomes
from arena.stats.play_style import build_style_table, build_timing_table, sum_think_times
from arena.stats.strength import Strength, contenders, estimate, estimate_score_and_wins
from arena.store.games import StoredGame
from arena.store.plan import ESTIMATOR, GAMES_PER_TABLE, Plan
from arena.store.text_limits import FORFEIT_LOGS


class FittedModels:
    """The fitted models, which are costly. They contain no names, so anonymous pages reuse them."""

    def __init__(self, plan: Plan, counted: Outcomes) -> None:
        self.strengths = estimate_score_and_wins(plan, counted)
        self.strengths["points"] = estimate(plan, counted, "points")
        self.log_strengths: Floats = ratings.fit(counted.bots, counted.places, len(plan.bots))
        self.dependence: Dependence | None = None
        self.without_pair: FittedModels | None = None
        """The models without the games that the `dependence`'s two bots shared."""

    @classmethod
    def with_dependence_test(cls, plan: Plan, counted: Outcomes) -> Self:
        """Fit the models, and fit them again without a pair's tables if the leader needs those."""
        fits = cls(plan, counted)
        strength = fits.strengths[plan.rank_by]
        if found := find_dependence(plan, counted, strength):
            fits.dependence, fits.without_pair = found, cls(plan, counted.rows(found.other_games))
            without = fits.without_pair.strengths[plan.rank_by]
            fits.strengths[plan.rank_by] = replace(strength, without_pair=without)
        return fits


@dataclass(frozen=True)
class Analysis:
    """A run's figures. Most tables are computed when they are first read."""

    plan: Plan
    stored: Outcomes
    counted: Outcomes
    """The games that the figures are computed from."""
    fits: FittedModels
    faults: list[tuple[int, int, Fault]]
    """The faults of all versions, each with its game id and bot index."""
    stats: pd.DataFrame
    """The play-style figures. Like `timing`, it has a row for each bot index."""
    timing: pd.DataFrame

    @classmethod
    def from_aggregates(
        cls, plan: Plan, parts: Sequence[Aggregates], last_block: int | None = None, **extra: Any
    ) -> Self:
        """Compute the figures from the complete blocks, or from those up to `last_block`.

        Every run uses the current estimator. `extra` are the fields of a subclass.
        """
        require_known_methods(plan)
        plan = structs.replace(plan, estimator=ESTIMATOR)
        stored = Outcomes.concatenate([part.outcomes for part in parts])
        chosen = (
            find_counted_games(plan, stored) if last_block is None else stored.block <= last_block
        )
        counted = stored.rows(chosen)
        tables = np.zeros(int(stored.id.max(initial=0)) // GAMES_PER_TABLE + 1, dtype=bool)
        tables[(counted.id - 1) // GAMES_PER_TABLE] = True
        stats = build_style_table(plan, [part.style for part in parts], tables, counted)
        playing = set(plan.playing)
        times = (each for part in parts for each in part.times.items() if each[0] in playing)
        faults = [fault for part in parts for fault in part.faults]
        timing = build_timing_table(plan, sum_think_times(times))
        fits = FittedModels.with_dependence_test(plan, counted)
        return cls(plan, stored, counted, fits, faults, stats, timing, **extra)

    @cached_property
    def for_verdict(self) -> Self:
        """The analysis without the games that a leader shared with an entrant it depends on."""
        if not (self.fits.dependence and self.fits.without_pair):
            return self
        counted = self.counted.rows(self.fits.dependence.other_games)
        return replace(self, counted=counted, fits=self.fits.without_pair)

    @property
    def complete(self) -> bool:
        return len(self.stored.id) == self.plan.games

    @cached_property
    def valid_games(self) -> Outcomes:
        """The stored games, except those of bots that were withdrawn."""
        return self.stored.rows(_without_withdrawn(self.plan, self.stored))

    @cached_property
    def standings(self) -> pd.DataFrame:
        fits = self.fits
        rows = standings.build_table(self.plan, self.counted, fits.strengths, fits.log_strengths)
        return self.sort_standings(rows)

    def sort_standings(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Reorder rows that are sorted by figure and name, if the kind of run has its own order."""
        return rows

    @cached_property
    def versions(self) -> pd.DataFrame:
        return standings.build_versions(self.plan, self.counted, self.fits.strengths)

    @cached_property
    def strength(self) -> Strength:
        """The estimates of the ranking metric. Significance tests cover only ranked bots."""
        return replace(self.fits.strengths[self.plan.rank_by], active=contenders(self.plan))

    @property
    def ranked_bots(self) -> list[int]:
        """The indices of the active bots, best first, without house bots and baselines."""
        ranked = set(contenders(self.plan))
        return [bot for bot in self.standings.index if bot in ranked]

    @cached_property
    def differences(self) -> pd.DataFrame:
        return standings.build_differences(self.plan, self.strength, list(self.standings.index))

    @cached_property
    def head_to_head(self) -> pd.DataFrame:
        return standings.build_head_to_head(self.plan, self.counted)

    @cached_property
    def faults_by_bot(self) -> dict[int, list[tuple[int, Fault]]]:
        """Each current bot's faults, with their game ids."""
        by_bot: dict[int, list[tuple[int, Fault]]] = {}
        for game, bot, fault in self._current_faults():
            by_bot.setdefault(bot, []).append((game, fault))
        return by_bot

    def _current_faults(self) -> Iterator[tuple[int, int, Fault]]:
        """Yield the faults of the bots that are still playing, in games with no withdrawn bot."""
        playing, games = set(self.plan.playing), self.valid_games
        forfeited = set(games.id[games.forfeited.any(axis=1)].tolist())
        return (each for each in self.faults if each[0] in forfeited and each[1] in playing)

    @cached_property
    def games_table(self) -> pd.DataFrame:
        games = self.stored
        kinds = np.full(games.bots.shape, "", dtype=object)
        for game, _, fault in self.faults:
            kinds[np.searchsorted(games.id, game), fault.seat] = fault.kind
        names = np.array([bot.name for bot in self.plan.bots], dtype=object)
        table = pd.DataFrame(
            {
                "game": games.id.repeat(4),
                "block": games.block.repeat(4),
                "seat": np.tile(np.arange(4), len(games.id)),
                "bot": names[games.bots.ravel()],
                "total": games.totals.ravel(),
                "place": games.places.ravel(),
                "deals": games.deals.repeat(4),
                "fault": kinds.ravel(),
            }
        )
        if self.plan.is_updated:
            first_games = [stage.games.start for stage in self.plan.stages]
            table["version"] = np.array(self.plan.versions)[games.bots.ravel()]
            table["stage"] = np.searchsorted(first_games, games.id, side="right").repeat(4)
            table["counts"] = np.isin(games.id, self.counted.id).repeat(4)
        return table

    def faults_table(self, every_log: bool = False) -> pd.DataFrame:
        """Return a row per fault. Unless `every_log`, only a bot's first forfeits name a log."""
        bots = self.plan.bots
        logged: defaultdict[int, set[int]] = defaultdict(set)
        for game, bot, _ in self.faults:
            if len(logged[bot]) < FORFEIT_LOGS:
                logged[bot].add(game)
        rows = []
        for game, bot, f in self._current_faults():
            log = bots[bot].log_path(game) if every_log or game in logged[bot] else ""
            rows.append((game, bots[bot].name, f.kind, f.deal, f.trick, f.full_message, log))
        columns = ["game", "bot", "kind", "deal", "trick", "message", "log"]
        return pd.DataFrame(rows, columns=columns)


def require_known_methods(plan: Plan) -> None:
    """Refuse a plan that names a metric or an estimator of a later release."""
    if plan.rank_by not in METRICS or not 1 <= plan.estimator <= ESTIMATOR:
        raise later_release_error(f"The run {plan.name}")


def analyse(plan: Plan, games: Iterable[StoredGame]) -> Analysis:
    """Compute a run's figures in one pass over its games."""
    return Analysis.from_aggregates(plan, list(aggregate_in_batches(plan, games)))


def find_counted_games(plan: Plan, stored: Outcomes) -> Flags:
    """Mark the games of complete blocks, or in an updated run of tables with no withdrawn bot."""
    size = GAMES_PER_TABLE if plan.is_updated else plan.games_per_block
    unit = (stored.id - 1) // size
    complete: Flags = np.bincount(unit)[unit] == size
    return complete & _without_withdrawn(plan, stored)


def _without_withdrawn(plan: Plan, games: Outcomes) -> Flags:
    return np.asarray(~np.isin(games.bots, list(plan.removed)).any(axis=1))
