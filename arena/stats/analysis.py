"""All figures of a run, as a pure function of its plan and its games in the order of their ids."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from arena.errors import later_release
from arena.hearts.record import Fault
from arena.stats import standings
from arena.stats.comparison import METRICS, Pairing
from arena.stats.outcomes import RANGES, Flags, Outcomes
from arena.stats.strength import ESTIMATORS, Strength, estimate
from arena.stats.style import Style, Timing
from arena.store.allowance import FORFEIT_LOGS
from arena.store.plan import Plan, StoredGame

_GAMES_PER_BATCH = 1000


@dataclass(frozen=True)
class Analysis:
    plan: Plan
    stored: Outcomes
    counted: Outcomes
    """The games of complete blocks. Only these enter a figure."""
    faults: list[tuple[int, int, Fault]]
    """With game and bot."""
    stats: pd.DataFrame
    timing: pd.DataFrame

    @property
    def complete(self) -> bool:
        return len(self.stored.id) == self.plan.games

    @cached_property
    def standings(self) -> pd.DataFrame:
        return standings.table(self.plan, self.counted)

    @cached_property
    def strength(self) -> Strength:
        """On the metric that ranks."""
        return estimate(self.plan, self.counted, self.plan.rank_by)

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
        """With their games."""
        found: dict[int, list[tuple[int, Fault]]] = {}
        for game, bot, fault in self.faults:
            found.setdefault(bot, []).append((game, fault))
        return found

    @cached_property
    def games_table(self) -> pd.DataFrame:
        games = self.stored
        kinds = np.full(games.bots.shape, "", dtype=object)
        for game, _, fault in self.faults:
            kinds[np.searchsorted(games.id, game), fault.seat] = fault.kind
        names = np.array([bot.name for bot in self.plan.bots], dtype=object)
        return pd.DataFrame(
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

    def faults_table(self, every_log: bool = False) -> pd.DataFrame:
        """Only a bot's first forfeits have a log. Format 1 kept `every_log`."""
        bots = self.plan.bots
        last_logged = {bot: own[:FORFEIT_LOGS][-1][0] for bot, own in self.faults_by_bot.items()}
        return pd.DataFrame(
            [
                (
                    game,
                    bots[bot].name,
                    f.kind,
                    f.deal,
                    f.trick,
                    f.full_message,
                    bots[bot].log_of(game) if every_log or game <= last_logged[bot] else "",
                )
                for game, bot, f in self.faults
            ],
            columns=["game", "bot", "kind", "deal", "trick", "message", "log"],
        )


@dataclass(frozen=True)
class PairedAnalysis(Analysis):
    """Of a run that asks a question, with the sequential estimates that answer it."""

    pairing: Pairing


def require_known(plan: Plan) -> None:
    """Refuses a plan that names a metric or an estimator of a later release."""
    known = not plan.question or plan.question.metric in METRICS
    if not (known and plan.rank_by in RANGES and plan.estimator in ESTIMATORS):
        raise later_release(f"The run {plan.name}")


def analyse(plan: Plan, games: Iterable[StoredGame]) -> Analysis:
    """Reads the games once, and holds only a batch of them at a time."""
    require_known(plan)
    style, timing = Style(plan), Timing(plan)
    pairing = Pairing(plan.question, plan.rules) if plan.question else None
    parts: list[Outcomes] = []
    counted: list[bool] = []
    faults: list[tuple[int, int, Fault]] = []
    blocks = (list(block) for _, block in itertools.groupby(games, key=lambda game: game.block))
    while batch := list(itertools.islice(blocks, 1 + _GAMES_PER_BATCH // plan.games_per_block)):
        whole: list[StoredGame] = []
        for block in batch:
            counts = len(block) == plan.games_per_block and (not pairing or pairing.add(block))
            counted += [counts] * len(block)
            whole += block if counts else []
        every = [game for block in batch for game in block]
        parts.append(Outcomes.of(every))
        faults += [(g.id, g.bots[f.seat], f) for g in every for f in g.record.faults]
        timing.add(every)
        style.add(whole)
    stored = Outcomes.joined(parts)
    chosen: Flags = np.array(counted, dtype=bool)
    outcomes = stored.rows(chosen)
    found = plan, stored, outcomes, faults, style.table(outcomes), timing.table()
    return PairedAnalysis(*found, pairing) if pairing else Analysis(*found)
