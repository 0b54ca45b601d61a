"""All figures of a run, as a pure function of its plan and its games in the order of their ids."""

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
from arena.stats.aggregates import Digest, digests
from arena.stats.outcomes import METRICS, Flags, Floats, Outcomes
from arena.stats.play_style import style_table, summed_times, timing_table
from arena.stats.strength import (
    ESTIMATORS,
    SUPERSEDED,
    Strength,
    contenders,
    estimate,
    estimate_places,
)
from arena.store.games import StoredGame
from arena.store.plan import GAMES_PER_TABLE, Plan
from arena.store.text_limits import FORFEIT_LOGS


class Fits:
    """The dear part of the arithmetic. It knows no names, so an anonymous page can share it."""

    def __init__(self, plan: Plan, counted: Outcomes) -> None:
        self.strengths = estimate_places(plan, counted)
        self.strengths["points"] = estimate(plan, counted, "points")
        self.log_strengths: Floats = ratings.fit(counted.bots, counted.places, len(plan.bots))


@dataclass(frozen=True)
class Analysis:
    plan: Plan
    stored: Outcomes
    counted: Outcomes
    """Only these enter a figure."""
    fits: Fits
    faults: list[tuple[int, int, Fault]]
    """Of all versions, with game and bot."""
    stats: pd.DataFrame
    """Like `timing`, a row for each place in the plan."""
    timing: pd.DataFrame

    @classmethod
    def from_digests(
        cls, plan: Plan, parts: Sequence[Digest], last_block: int | None = None, **more: Any
    ) -> Self:
        """Compute the figures from the complete blocks, or from those up to `last_block`.

        It uses today's estimator for every run. `more` are the fields of a subclass.
        """
        require_known(plan)
        plan = structs.replace(plan, estimator=SUPERSEDED.get(plan.estimator, plan.estimator))
        stored = Outcomes.joined([part.outcomes for part in parts])
        chosen = counting(plan, stored) if last_block is None else stored.block <= last_block
        counted = stored.rows(chosen)
        tables = np.zeros(int(stored.id.max(initial=0)) // GAMES_PER_TABLE + 1, dtype=bool)
        tables[(counted.id - 1) // GAMES_PER_TABLE] = True
        stats = style_table(plan, [part.style for part in parts], tables, counted)
        playing = set(plan.playing)
        times = (each for part in parts for each in part.times.items() if each[0] in playing)
        faults = [fault for part in parts for fault in part.faults]
        timing = timing_table(plan, summed_times(times))
        return cls(plan, stored, counted, Fits(plan, counted), faults, stats, timing, **more)

    def as_released(self, stored: Plan) -> Self:
        """Return the figures that the release which stored this plan gave, without corrections."""
        return replace(self, plan=stored, fits=Fits(stored, self.counted))

    @property
    def complete(self) -> bool:
        return len(self.stored.id) == self.plan.games

    @cached_property
    def upheld(self) -> Outcomes:
        """The stored games, less those of bots that were withdrawn."""
        return self.stored.rows(_without_withdrawn(self.plan, self.stored))

    @cached_property
    def standings(self) -> pd.DataFrame:
        return standings.table(
            self.plan, self.counted, self.fits.strengths, self.fits.log_strengths
        )

    @cached_property
    def versions(self) -> pd.DataFrame:
        return standings.versions(self.plan, self.counted, self.fits.strengths)

    @property
    def strength(self) -> Strength:
        """On the metric that ranks. Its tests count only the bots that can win."""
        return replace(self.fits.strengths[self.plan.rank_by], active=contenders(self.plan))

    @property
    def entered(self) -> list[int]:
        """The places in the plan of the bots that somebody entered, best first."""
        bots = self.plan.bots
        return [n for n in self.standings.index if not (bots[n].is_house or bots[n].baseline)]

    @cached_property
    def differences(self) -> pd.DataFrame:
        return standings.differences(self.plan, self.strength, list(self.standings.index))

    @cached_property
    def head_to_head(self) -> pd.DataFrame:
        return standings.head_to_head(self.plan, self.counted)

    @cached_property
    def faults_by_bot(self) -> dict[int, list[tuple[int, Fault]]]:
        """Those that stand, with their games."""
        found: dict[int, list[tuple[int, Fault]]] = {}
        for game, bot, fault in self._standing_faults():
            found.setdefault(bot, []).append((game, fault))
        return found

    def _standing_faults(self) -> Iterator[tuple[int, int, Fault]]:
        """Of bots that are still playing, in games that are upheld."""
        playing, games = set(self.plan.playing), self.upheld
        upheld = set(games.id[games.forfeited.any(axis=1)].tolist())
        return (each for each in self.faults if each[0] in upheld and each[1] in playing)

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
            firsts = [stage.games.start for stage in self.plan.stages]
            table["version"] = np.array(self.plan.versions)[games.bots.ravel()]
            table["stage"] = np.searchsorted(firsts, games.id, side="right").repeat(4)
            table["counts"] = np.isin(games.id, self.counted.id).repeat(4)
        return table

    def faults_table(self, every_log: bool = False) -> pd.DataFrame:
        """Only a bot's first forfeits have a log. Format 1 kept `every_log`."""
        bots = self.plan.bots
        logged: defaultdict[int, set[int]] = defaultdict(set)
        for game, bot, _ in self.faults:
            if len(logged[bot]) < FORFEIT_LOGS:
                logged[bot].add(game)
        return pd.DataFrame(
            [
                (
                    game,
                    bots[bot].name,
                    f.kind,
                    f.deal,
                    f.trick,
                    f.full_message,
                    bots[bot].log_of(game) if every_log or game in logged[bot] else "",
                )
                for game, bot, f in self._standing_faults()
            ],
            columns=["game", "bot", "kind", "deal", "trick", "message", "log"],
        )


def require_known(plan: Plan) -> None:
    """Refuse a plan that names a metric or an estimator of a later release."""
    if plan.rank_by not in METRICS or plan.estimator not in ESTIMATORS:
        raise later_release_error(f"The run {plan.name}")


def analyse(plan: Plan, games: Iterable[StoredGame]) -> Analysis:
    """Compute a run's figures in one pass over its games."""
    return Analysis.from_digests(plan, list(digests(plan, games)))


def counting(plan: Plan, stored: Outcomes) -> Flags:
    """Complete blocks count; once a run is updated, complete tables with no withdrawn bot."""
    size = GAMES_PER_TABLE if plan.is_updated else plan.games_per_block
    unit = (stored.id - 1) // size
    whole: Flags = np.bincount(unit)[unit] == size
    return whole & _without_withdrawn(plan, stored)


def _without_withdrawn(plan: Plan, games: Outcomes) -> Flags:
    return np.asarray(~np.isin(games.bots, list(plan.void)).any(axis=1))
