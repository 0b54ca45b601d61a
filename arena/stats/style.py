"""How each bot plays, and how long it thinks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from arena.hearts.cards import NUMBERS, QUEEN_OF_SPADES, SUIT_MASKS, SUIT_WORDS
from arena.hearts.rules import PASS_STEPS
from arena.stats.outcomes import Floats, Outcomes, charged_points
from arena.store.plan import BUCKETS_PER_DOUBLING, Plan, StoredGame

_IS_HEART = np.arange(52) // 13 == 2


class Style:
    """Sums over deals, fed in batches. The stand-in's play is not counted as the bot's."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sums: dict[str, Floats] = {}

    def add(self, games: Sequence[StoredGame]) -> None:
        deals = [deal for game in games for deal in game.record.deals]
        if not deals:
            return
        lengths = np.array([len(game.record.deals) for game in games])
        starts = lengths.cumsum() - lengths
        bots = np.repeat([game.bots for game in games], lengths, axis=0)
        points = np.array([deal.points for deal in deals])
        own = np.ones(bots.shape, dtype=bool)
        for game, start, length in zip(games, starts, lengths, strict=True):
            for fault in game.record.faults:
                points[start : start + length, fault.seat] = charged_points(game.record, fault.seat)
                own[start + fault.deal - 1 : start + length, fault.seat] = False

        def count(name: str, values: np.ndarray) -> None:
            sums = np.bincount(bots.ravel(), values.ravel(), len(self._plan.bots))
            self._sums[name] = self._sums.get(name, 0) + sums.astype(float)

        cycle = np.array(self._plan.rules.passing)
        directions = cycle[(np.arange(len(deals)) - np.repeat(starts, lengths)) % len(cycle)]
        for direction in PASS_STEPS:
            these = np.repeat(directions == direction, 4).reshape(-1, 4)
            count(f"deals_{direction}", these)
            count(f"points_{direction}", these * points)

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

    def table(self, outcomes: Outcomes) -> pd.DataFrame:
        """A row a bot, in the plan's order. A rate with nothing to count is missing."""
        everyone = len(self._plan.bots)

        def sums(name: str) -> Floats:
            return self._sums.get(name, np.zeros(everyone))

        def rate(name: str, per: str) -> Floats:
            return sums(name) / np.where(sums(per) > 0, sums(per), np.nan)

        # Seats that tie share the places that they cover.
        tied = (outcomes.places[:, :, None] == outcomes.places[:, None, :]).sum(axis=2)
        tied[outcomes.forfeited] = 1
        places = {
            word: outcomes.by_bot((abs(outcomes.places - place) < tied / 2) / tied, everyone)
            for place, word in enumerate(("first", "second", "third", "fourth"), start=1)
        }
        return pd.DataFrame(
            {
                "bot": [bot.name for bot in self._plan.bots],
                "games": outcomes.by_bot(1, everyone).astype(int),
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


class Timing:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._buckets: list[Counter[int]] = [Counter() for _ in plan.bots]
        self._total_us = [0] * len(plan.bots)
        self._longest_us = [0] * len(plan.bots)

    def add(self, games: Sequence[StoredGame]) -> None:
        for game in games:
            for bot, times in zip(game.bots, game.think_times, strict=True):
                self._buckets[bot].update(times.buckets)
                self._total_us[bot] += times.total_us
                self._longest_us[bot] = max(self._longest_us[bot], times.longest_us)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            [self._row(bot) for bot in range(len(self._plan.bots))],
            columns=["bot", "moves", "mean_ms", "median_ms", "p99_ms", "max_ms"],
        )

    def _row(self, bot: int) -> list[object]:
        name, moves = self._plan.bots[bot].name, self._buckets[bot].total()
        if not moves:
            return [name, 0, np.nan, np.nan, np.nan, np.nan]
        buckets, counts = zip(*sorted(self._buckets[bot].items()), strict=True)
        at = np.array(buckets)[np.searchsorted(np.cumsum(counts), [0.5 * moves, 0.99 * moves])]
        middles_us = np.minimum(2 ** ((at + 0.5) / BUCKETS_PER_DOUBLING) - 1, self._longest_us[bot])
        times_us = [self._total_us[bot] / moves, *middles_us, self._longest_us[bot]]
        return [name, moves, *(each / 1000 for each in times_us)]
