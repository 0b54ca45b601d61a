"""Compare a gauntlet's first entrant (NEW) with its second (OLD), paired by seat and shuffle."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from arena.stats import sequential
from arena.stats.aggregates import aggregate_in_batches
from arena.stats.analysis import Analysis
from arena.stats.example_deals import ExampleDeals
from arena.stats.game_results import Conditions, GameResults, largest_difference, result_row
from arena.stats.outcomes import Floats, charged_points
from arena.stats.sequential import Bets, Differences, Estimate, SequentialTest
from arena.store.games import StoredGame
from arena.store.plan import GAMES_PER_TABLE, Plan, StoredStruct

DEFAULT_MARGINS = {"score": 0.15, "win_rate": 0.025, "points": 0.25}
GAMES_PER_BLOCK = 2 * GAMES_PER_TABLE

_PLACE_BETS = Bets(
    stakes=(0.8, 0.5, 0.3, 0.18, 0.11, 0.06, 0.025),
    funds=(0.34, 0.1, 0.19, 0.23, 0.1, 0.03, 0.01),
)
# On points a game can lose more than a strategy has, which makes its bet better than fair. The
# funds and errors are lower to make up for that. `python -m benchmarks verdicts` checks them.
_POINTS_BETS = Bets(
    stakes=(1.2, 0.6, 0.3, 0.15), funds=(0.7, 0.1, 0.08, 0.03), errors_at_margin=(0.027, 0.005)
)
# With no margin, the stakes are those for this fraction of the default one.
_SMALLEST_MARGIN = 1 / 32
# Advise `points` if a new comparison on it would be this many times quicker than going on.
_MUCH_QUICKER = 2
_CAUTIOUS_CHANCE = 0.75
_MIN_BLOCKS_FOR_ADVICE = 20


class Criterion(StoredStruct, frozen=True):
    """The metric that decides a verdict, and the difference that is too small to matter."""

    metric: str
    margin: float


def choose_bets(criterion: Criterion, on_points: Bets = _POINTS_BETS) -> Bets:
    """Return the bets for a metric. A small margin needs small stakes, to find small gaps."""
    bets = on_points if criterion.metric == "points" else _PLACE_BETS
    ratio = criterion.margin / DEFAULT_MARGINS[criterion.metric]
    return bets.for_smaller_gaps(max(ratio, _SMALLEST_MARGIN)) if ratio < 1 else bets


def pair_rows(new: StoredGame, old: StoredGame, seat: int) -> list[tuple[float, ...]]:
    """Return NEW's and OLD's `result_row`. Points count only in the deals that both reached."""
    deals = min(len(new.record.deals), len(old.record.deals))
    records = new.record, old.record
    return [result_row(each, seat, charged_points(each, seat)[:deals]) for each in records]


def to_differences(results: GameResults, rows: Floats) -> Differences:
    """Convert `pair_rows` to NEW's lead in each pair of games."""
    figures, losses = results.add(rows)
    return Differences(figures[:, 0] - figures[:, 1], losses[:, 1], losses[:, 0])


class PairedComparison:
    """The two bots' results, block by block. Positive always means that NEW is better."""

    blocks_per_look = 1

    def __init__(self, criterion: Criterion, conditions: Conditions) -> None:
        self.criterion = criterion
        self._conditions = conditions
        self._blocks: list[Floats] = []
        self._results = GameResults(criterion.metric, conditions, 2)
        self._test = SequentialTest(choose_bets(criterion), criterion.margin)

    @property
    def blocks(self) -> int:
        return len(self._blocks)

    @property
    def is_alike(self) -> bool:
        """Whether the two bots have had the same places and points in every game so far."""
        rows = self._rows()
        return bool(len(rows)) and np.array_equal(rows[:, 0], rows[:, 1])

    def add(self, block: Sequence[StoredGame]) -> None:
        """Add the schedule's next block, which must be whole."""
        pairs = enumerate(zip(block[:GAMES_PER_TABLE], block[GAMES_PER_TABLE:], strict=True))
        self.add_rows(np.array([pair_rows(new, old, seat) for seat, (new, old) in pairs]))

    def add_rows(self, rows: Floats) -> None:
        """Add the `pair_rows` of any number of whole blocks."""
        self._blocks.extend(rows.reshape(-1, GAMES_PER_TABLE, *rows.shape[1:]))
        self._test.add(to_differences(self._results, rows))

    def decision(self) -> tuple[str, int]:
        """Return the verdict, and the number of blocks that it rests on."""
        return self._test.verdict, self._test.blocks

    def estimate(self, metric: str, blocks: int | None = None) -> Estimate:
        """Estimate the difference from this many blocks, by default those of the verdict."""
        differences = self.differences(metric, self.decision()[1] if blocks is None else blocks)
        bound = largest_difference(metric, self._conditions.rules)
        bets = choose_bets(self._criterion_on(metric))
        return sequential.estimate(differences, bets, self._margin_of(metric), bound)

    def games_needed(self, chance: float = 0.5) -> float | None:
        """Predict the further games that give a verdict with this chance.

        Return infinity if no verdict is in sight, and None if there is one or nothing is played.
        """
        if self.decision()[0] != "undecided" or not self.blocks:
            return None
        return 2 * self._test.forecast(self.differences(self.criterion.metric), chance)

    def games_on_points(self) -> float | None:
        """Predict the games of a new comparison on `points`, if that would be much quicker."""
        needed = self.games_needed()
        if not needed or self.criterion.metric == "points" or self.blocks < _MIN_BLOCKS_FOR_ADVICE:
            return None
        other = PairedComparison(self._criterion_on("points"), self._conditions)
        other.add_rows(self._rows())
        games = GAMES_PER_BLOCK * other.decision()[1] + (other.games_needed(_CAUTIOUS_CHANCE) or 0)
        return games if _MUCH_QUICKER * games < needed else None

    def differences(self, metric: str, blocks: int | None = None) -> Differences:
        return to_differences(GameResults(metric, self._conditions, 2), self._rows(blocks))

    def _rows(self, blocks: int | None = None) -> Floats:
        return np.array(self._blocks[:blocks]).reshape(-1, 2, 6)

    def _criterion_on(self, metric: str) -> Criterion:
        default = Criterion(metric, DEFAULT_MARGINS[metric])
        return self.criterion if metric == self.criterion.metric else default

    def _margin_of(self, metric: str) -> float:
        return self.criterion.margin if metric == self.criterion.metric else 0


@dataclass(frozen=True)
class ComparisonAnalysis(Analysis):
    """A comparison's figures, with the sequential estimates that give its verdict."""

    paired: PairedComparison
    examples: ExampleDeals

    @cached_property
    def standings(self) -> pd.DataFrame:
        """The standings, ranked by the verdict. Tests for a fixed length could contradict it."""
        lead = round(self.paired.estimate(self.paired.criterion.metric).difference, 9)
        significant = self.paired.decision()[0] in ("better", "worse")
        return rank_by_verdict(super().standings, lead, significant)

    def sort_standings(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.sort_index().sort_values("rank", kind="stable")


def rank_by_verdict(rows: pd.DataFrame, lead: float, significant: bool) -> pd.DataFrame:
    """Rank the two rows of a comparison's standings by NEW's lead."""
    ranks = pd.Series([1 + (lead < 0), 1 + (lead > 0)])
    best, worst = (ranks, ranks) if significant else (1, 2)
    rows = rows.sort_index().assign(rank=ranks, rank_low=best, rank_high=worst)
    return rows.sort_values("rank", kind="stable")


def analyse(
    plan: Plan, paired: PairedComparison, games: Iterable[StoredGame]
) -> ComparisonAnalysis:
    """Compute a comparison's figures in one pass over its games, in the order of their ids.

    Blocks after a gap do not count, since quick games finish first and are not typical.
    """
    examples = ExampleDeals()

    def tracked() -> Iterator[StoredGame]:
        for number, group in itertools.groupby(games, key=lambda game: game.block):
            if len(block := list(group)) == GAMES_PER_BLOCK and number == paired.blocks + 1:
                paired.add(block)
                for seat in range(GAMES_PER_TABLE):
                    examples.add(block[seat], block[GAMES_PER_TABLE + seat], seat)
            yield from block

    parts = list(aggregate_in_batches(plan, tracked()))
    return ComparisonAnalysis.from_aggregates(
        plan, parts, paired.blocks, paired=paired, examples=examples
    )
