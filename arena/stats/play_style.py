"""Measure how each bot plays, and how long it thinks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import numpy.typing as npt
import pandas as pd

from arena.hearts.cards import NUMBERS, QUEEN_OF_SPADES, SUIT_MASKS, SUIT_WORDS
from arena.hearts.rules import PASS_STEPS, Rules
from arena.stats.outcomes import Flags, Floats, Integers, Outcomes, charged_points
from arena.store.games import BUCKETS_PER_DOUBLING, StoredGame, ThinkTimes
from arena.store.plan import GAMES_PER_TABLE, Plan

_IS_HEART = np.arange(52) // 13 == 2


@dataclass(frozen=True)
class StyleSums:
    """Sums over deals, for each bot at each table, as tables may be excluded later.

    Moves made by the substitute player after a forfeit are not counted as the bot's.
    """

    tables: Integers
    bots: Integers
    sums: dict[str, npt.NDArray[np.int32]]

    @classmethod
    def from_games(cls, games: Sequence[StoredGame], rules: Rules) -> Self:
        """Sum over the games, of which there must be at least one."""
        deals = [deal for game in games for deal in game.record.deals]
        lengths = np.array([len(game.record.deals) for game in games])
        starts = lengths.cumsum() - lengths
        bots = np.repeat([game.bots for game in games], lengths, axis=0)
        tables = np.repeat([(game.id - 1) // GAMES_PER_TABLE for game in games], lengths)
        stride = int(bots.max()) + 1
        keys, rows = np.unique((tables[:, None] * stride + bots).ravel(), return_inverse=True)
        points = np.array([deal.points for deal in deals])
        own = np.ones(bots.shape, dtype=bool)
        for game, start, length in zip(games, starts, lengths, strict=True):
            for fault in game.record.faults:
                points[start : start + length, fault.seat] = charged_points(game.record, fault.seat)
                own[start + fault.deal - 1 : start + length, fault.seat] = False
        sums = {}

        def count(name: str, values: np.ndarray) -> None:
            sums[name] = np.bincount(rows, values.ravel()).astype(np.int32)

        cycle = np.array(rules.passing)
        directions = cycle[(np.arange(len(deals)) - np.repeat(starts, lengths)) % len(cycle)]
        for direction in PASS_STEPS:
            in_direction = np.repeat(directions == direction, 4).reshape(-1, 4)
            count(f"deals_{direction}", in_direction)
            count(f"points_{direction}", in_direction * points)

        plays = np.frombuffer(b"".join(d.plays for d in deals), np.uint8).reshape(-1, 13, 4)
        winners = np.frombuffer(b"".join(d.winners for d in deals), np.uint8).reshape(-1, 13)
        won = winners[:, :, None] == np.arange(4)
        hearts = (won * _IS_HEART[plays].sum(axis=2)[:, :, None]).sum(axis=1)
        queens = (won & (plays == NUMBERS["QS"]).any(axis=2)[:, :, None]).sum(axis=1)
        shooters = np.array([-1 if deal.moon is None else deal.moon for deal in deals])[:, None]
        shot = shooters == np.arange(4)
        count("deals", own)
        count("queens", own * queens)
        count("hearts", own * hearts)
        count("clean", own & (hearts + queens == 0) & (shooters < 0))
        count("shot", own & shot)
        count("suffered", own & ~shot & (shooters >= 0))

        hands = np.array([deal.hands for deal in deals])
        passes = np.array([deal.passes for deal in deals]) * own
        count("passes", passes > 0)
        count("queen_held", (passes > 0) & (hands & QUEEN_OF_SPADES > 0))
        count("queen_passed", passes & QUEEN_OF_SPADES > 0)
        count(
            "voids", np.any([(passes & s > 0) & (hands & ~passes & s == 0) for s in SUIT_MASKS], 0)
        )
        for word, suit in zip(SUIT_WORDS, SUIT_MASKS, strict=True):
            count(f"passed_{word}", np.bitwise_count(passes & suit))
        of_rank = sum(1 << 13 * suit for suit in range(4))
        ranks = [(r + 2) * np.bitwise_count(passes & of_rank << r).astype(int) for r in range(13)]
        count("ranks", np.sum(ranks, axis=0))
        return cls(keys // stride, keys % stride, sums)


def build_style_table(
    plan: Plan, parts: Sequence[StyleSums], counts: Flags, outcomes: Outcomes
) -> pd.DataFrame:
    """Return a row for each bot index, from the tables that `counts` marks.

    A rate with a zero denominator is NaN.
    """
    count = len(plan.bots)

    @cache
    def sums(name: str) -> Floats:
        values = np.concatenate([[], *(part.sums[name] for part in parts)])
        return np.bincount(bots, values * chosen, count).astype(float)

    bots = np.concatenate([np.empty(0, int), *(part.bots for part in parts)])
    chosen = np.concatenate([[], *(counts[part.tables] for part in parts)])

    def rate(name: str, per: str) -> Floats:
        return sums(name) / np.where(sums(per) > 0, sums(per), np.nan)

    # Seats that tie share the places that they cover.
    tied = (outcomes.places[:, :, None] == outcomes.places[:, None, :]).sum(axis=2)
    tied[outcomes.forfeited] = 1
    places = {
        word: outcomes.by_bot((abs(outcomes.places - place) < tied / 2) / tied, count)
        for place, word in enumerate(("first", "second", "third", "fourth"), start=1)
    }
    return pd.DataFrame(
        {
            "bot": [bot.name for bot in plan.bots],
            "games": outcomes.by_bot(1, count).astype(int),
            "deals": sums("deals").astype(int),
            **places,
            "queens_per_deal": rate("queens", "deals"),
            "hearts_per_deal": rate("hearts", "deals"),
            "clean_deal_rate": rate("clean", "deals"),
            "moons_shot": sums("shot").astype(int),
            "moons_suffered": sums("suffered").astype(int),
            **{f"points_{d}": rate(f"points_{d}", f"deals_{d}") for d in PASS_STEPS},
            **{f"passed_{word}": rate(f"passed_{word}", "passes") for word in SUIT_WORDS},
            "passed_mean_rank": rate("ranks", "passes") / 3,
            "queen_pass_rate": rate("queen_passed", "queen_held"),
            "void_pass_rate": rate("voids", "passes"),
        }
    )


def sum_think_times(times: Iterable[tuple[int, ThinkTimes]]) -> dict[int, ThinkTimes]:
    """Add up think times by bot index."""
    by_bot: defaultdict[int, list[ThinkTimes]] = defaultdict(list)
    for bot, each in times:
        by_bot[bot].append(each)
    totals = {}
    for bot, own in by_bot.items():
        # A Counter is much slower at this.
        buckets: defaultdict[int, int] = defaultdict(int)
        for each in own:
            for bucket, moves in each.buckets.items():
                buckets[bucket] += moves
        total_us, longest_us = sum(e.total_us for e in own), max(e.longest_us for e in own)
        totals[bot] = ThinkTimes(dict(buckets), total_us, longest_us)
    return totals


def build_timing_table(plan: Plan, times: dict[int, ThinkTimes]) -> pd.DataFrame:
    """Return a row of think-time figures for each bot index."""
    return pd.DataFrame(
        [
            [bot.name, *_summarise_times(times.get(n, ThinkTimes.from_seconds([])))]
            for n, bot in enumerate(plan.bots)
        ],
        columns=["bot", "moves", "mean_ms", "median_ms", "p99_ms", "max_ms"],
    )


def _summarise_times(times: ThinkTimes) -> list[float]:
    if not (moves := sum(times.buckets.values())):
        return [0, np.nan, np.nan, np.nan, np.nan]
    buckets, counts = zip(*sorted(times.buckets.items()), strict=True)
    at = np.array(buckets)[np.searchsorted(np.cumsum(counts), [0.5 * moves, 0.99 * moves])]
    middles_us = np.minimum(2 ** ((at + 0.5) / BUCKETS_PER_DOUBLING) - 1, times.longest_us)
    times_us = [times.total_us / moves, *middles_us, times.longest_us]
    return [moves, *(each / 1000 for each in times_us)]
