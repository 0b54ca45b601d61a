"""Follow a race through its games: who drops out, who wins, and what the winner gains."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from arena.stats.aggregates import aggregate_in_batches
from arena.stats.analysis import Analysis
from arena.stats.game_results import result_row
from arena.stats.outcomes import Floats, charged_points
from arena.stats.race_elimination import Elimination, RaceRule
from arena.stats.sequential import Estimate, standard_error
from arena.store.games import StoredGame
from arena.store.plan import GAMES_PER_TABLE, Plan

# In fewer blocks, different bots may well tie.
_MIN_ALIKE_BLOCKS = 6


@dataclass(frozen=True)
class RaceState:
    """A record of who plays which blocks of a race, as far as its games have decided that.

    The first bot is the one that the winner is measured against, in the blocks after the race.
    """

    tried: tuple[str, ...] = ()
    """The options that are tried. With any, the first bot has its defaults and is no candidate."""
    dropped: dict[int, int] = field(default_factory=dict)
    """The last block that each dropped candidate has played, by its index."""
    ended: int = 0
    """The block that gave the verdict, once there is one."""
    winner: int = 0

    def candidates(self, entrants: int) -> range:
        return range(bool(self.tried), entrants)

    def called_off(self, entrants: int, blocks: int) -> Iterator[tuple[int, int, int]]:
        """Yield the games that are not played, as a range's arguments for each bot and seat."""
        size = GAMES_PER_TABLE * entrants
        for bot in range(entrants):
            raced = 0 if self.tried and not bot else self.dropped.get(bot, self.ended or blocks)
            confirms = self.winner and bot in (0, self.winner)
            last = min(self.ended, blocks) if confirms else blocks
            for game in range(1, GAMES_PER_TABLE + 1) if raced < last else ():
                yield raced * size + GAMES_PER_TABLE * bot + game, last * size + 1, size


class CandidateStanding(NamedTuple):
    """One candidate's standing in a race."""

    bot: int
    status: str
    games: int
    gap: float
    """The gap to the leader, on the shuffles that both have played. Negative is behind."""
    standard_error: float
    """The gap's standard error, not corrected for repeated looks or for selecting the leader."""


class RaceTracker:
    """A race's progress. It takes games in any order, but analyses them in schedule order."""

    def __init__(self, plan: Plan, rule: RaceRule, tried: tuple[str, ...]) -> None:
        self.criterion, self.blocks_per_look = rule.criterion, rule.blocks_per_look
        self.state = RaceState(tried)
        self.blocks = 0
        """The blocks analysed so far, of the race and then of the confirmation."""
        self.candidates = self.state.candidates(plan.entrants)
        self._plan, self._rule = plan, rule
        self._elimination = Elimination(rule)
        self._waiting: defaultdict[tuple[int, int], dict[int, tuple[float, ...]]] = defaultdict(
            dict
        )
        """The results not yet analysed, by (blocks before their look, bot) and then by game id."""
        self._confirming: list[Floats] = []
        """The winner's and the first bot's results in each game of the confirmation."""

    @property
    def verdict(self) -> str:
        return self._elimination.verdict

    @property
    def leader(self) -> int:
        return self.candidates[self._elimination.leader]

    @property
    def last_block(self) -> int | None:
        """The last block of the confirmation, once there is a verdict."""
        ended = self.state.ended
        confirming = self._rule.count_confirming_blocks(ended) if self.state.winner else 0
        return ended + confirming if ended else None

    @property
    def confirming_games(self) -> int:
        return 2 * len(self._confirming)

    @property
    def games(self) -> int:
        """The number of games analysed so far."""
        rule = self._elimination
        raced = sum(rule.dropped.values()) + rule.blocks * len(rule.remaining)
        return GAMES_PER_TABLE * raced + self.confirming_games

    @property
    def playing(self) -> list[int]:
        if self.state.ended:
            return [0, self.state.winner]
        return [self.candidates[each] for each in self._elimination.remaining]

    @property
    def all_alike(self) -> bool:
        """Whether no block has told any two candidates apart."""
        first, *others = map(self._elimination.results_of, range(len(self.candidates)))
        return len(first) >= _MIN_ALIKE_BLOCKS and all(
            np.array_equal(first, other) for other in others
        )

    def add(self, game: StoredGame) -> bool:
        """Add a game, and return whether that has completed a look."""
        seat, bot = min(enumerate(game.bots), key=lambda each: each[1])
        step, before = self.blocks_per_look, self.blocks
        if (start := (game.block - 1) // step * step) >= before:
            # A comparison pairs points deal by deal. A race needs one figure for a candidate,
            # whoever it is set against, or there might be no best one. So all its deals count.
            points = charged_points(game.record, seat)
            self._waiting[start, bot][game.id] = result_row(game.record, seat, points)
        while self.blocks != self.last_block and all(
            len(self._waiting[self.blocks, each]) == GAMES_PER_TABLE * step for each in self.playing
        ):
            self._look()
        return self.blocks > before

    def gain(self, metric: str) -> Estimate | None:
        """Estimate the winner's gain over the first bot, on shuffles that did not choose it.

        Return None until the confirmation ends, since the interval is valid only at that length.
        """
        if not self._confirming or self.blocks != self.last_block:
            return None
        return self._rule.estimate_gain(metric, np.array(self._confirming))

    def standings(self) -> list[CandidateStanding]:
        """List the leader, the remaining candidates, and the others from the last to drop out."""
        ended, rows = bool(self.state.ended), []
        for number, bot in enumerate(self.candidates):
            status = "within_margin" if ended else "racing"
            if bot == self.leader:
                status = "winner" if ended else "leader"
            elif bot in self.state.dropped:
                status = "dropped"
            gap = error = math.nan
            if blocks := len(differences := self._differences(number)):
                gap = round(float(differences.mean()), 9)
                error = (standard_error(differences) or 0.0) if blocks > 1 else math.nan
            rows.append(CandidateStanding(bot, status, GAMES_PER_TABLE * blocks, gap, error))
        rows.sort(key=lambda r: (r.bot != self.leader, -r.games, r.status == "dropped", -r.gap))
        return rows

    def gap_history(self, bot: int) -> Floats:
        """Return a candidate's mean gap to the leader after each of its blocks."""
        differences = self._differences(self.candidates.index(bot))
        return np.asarray(differences.cumsum() / np.arange(1, len(differences) + 1))

    def _differences(self, candidate: int) -> Floats:
        own = self._elimination.results_of(candidate)
        return own - self._elimination.results_of(self._elimination.leader)[: len(own)]

    def _look(self) -> None:
        pending = {bot: self._waiting.pop((self.blocks, bot), {}) for bot in self._plan.active}
        by_bot = [[row for _, row in sorted(pending[bot].items())] for bot in self.playing]
        rows = np.array(by_bot).swapaxes(0, 1)
        self.blocks += self.blocks_per_look
        if self.state.ended:
            self._confirming.extend(rows[:, ::-1])
            return
        self._elimination.look(rows)
        dropped = {self.candidates[each]: last for each, last in self._elimination.dropped.items()}
        self.state = replace(self.state, dropped=dropped)
        if self.verdict != "undecided":
            self.state = replace(self.state, ended=self.blocks, winner=self.leader)


@dataclass(frozen=True)
class RaceAnalysis(Analysis):
    tracker: RaceTracker

    def sort_standings(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Put the rows in the race's order. Means over unequal shuffles can't rank candidates."""
        order = [candidate.bot for candidate in self.tracker.standings()]
        order += [bot for bot in self.plan.active if bot not in order]
        return rows.loc[order]


def analyse(plan: Plan, tracker: RaceTracker, games: Iterable[StoredGame]) -> RaceAnalysis:
    """Compute a race's figures in one pass over its games, which are added to `tracker`."""

    def tracked() -> Iterator[StoredGame]:
        for game in games:
            tracker.add(game)
            yield game

    parts = list(aggregate_in_batches(plan, tracked()))
    return RaceAnalysis.from_aggregates(plan, parts, tracker.blocks, tracker=tracker)
