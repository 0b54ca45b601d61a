"""Measure how often a round robin withholds a win: an honest bot's, and an accomplice's friend's.

Real matches are played once at every possible table. Each simulated run takes a random sample of
those that its bots played among themselves.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from arena import api
from arena.stats.analysis import FittedModels
from arena.stats.outcomes import Outcomes
from arena.store.plan import Plan
from arena.store.run_database import RunStore

STYLES = str(Path(__file__).with_name("bots") / "styles.py")
_GAMES_PER_MATCH = 12
_LINE_UPS = (6, 0, 240), (6, 0, 720), (7, 1, 240), (7, 1, 1440), (7, 3, 240), (7, 3, 1440)
"""The numbers of bots, of those among them that shoot the moon, and of games for each."""


def styled(style: str, name: str = "") -> dict[str, Any]:
    return {"name": name or style, "path": STYLES, "options": {"style": style}}


SHOOTERS: list[dict[str, Any]] = [
    {"name": "moon", "path": "moon"},
    {"name": "moon-2", "path": "moon"},
    styled("highest"),
]
OTHERS: list[dict[str, Any]] = [
    *({"name": name, "path": name} for name in ("heuristic", "duck", "random")),
    {"name": "no-alarm", "path": "heuristic", "options": {"moon_alarm": 99}},
    *map(styled, ("careful", "lowest", "moody")),
]
CHEATS = [styled("friend"), styled("accomplice"), *(styled("careful", f"c{n}") for n in range(5))]


class Matches:
    """Real matches at every table of some bots."""

    def __init__(self, folder: Path, bots: list[dict[str, Any]], matches_per_table: int) -> None:
        tables_each = len([*itertools.combinations(range(len(bots) - 1), 3)])
        games = tables_each * matches_per_table * _GAMES_PER_MATCH
        api.run({"bots": bots, "format": "all_tables", "games_per_bot": games}, out=folder)
        with RunStore(folder) as store:
            self.plan, self._games = store.plan, Outcomes.from_games(list(store.games()))

    def draw(
        self, names: Sequence[str], games_each: int, rng: np.random.Generator
    ) -> tuple[Plan, Outcomes]:
        """Return a run of these bots, in which each has about this many games."""
        bots = [n for n, bot in enumerate(self.plan.bots) if bot.name in names]
        plan = structs.replace(self.plan, bots=tuple(self.plan.bots[n] for n in bots))
        tables = self._games.bots[::_GAMES_PER_MATCH]
        matches = np.flatnonzero(np.isin(tables, bots).all(axis=1))
        chosen = rng.choice(
            matches, games_each * len(bots) // (4 * _GAMES_PER_MATCH), replace=False
        )
        games = self._games.rows(
            np.isin(np.arange(len(self._games.id)) // _GAMES_PER_MATCH, chosen)
        )
        return plan, replace(games, bots=np.searchsorted(bots, games.bots))


def count_verdicts(
    draw: Callable[[], tuple[Plan, Outcomes]], metric: str, runs: int
) -> Counter[str]:
    """Count the runs with a significant winner before the test and after it, and a named pair."""
    counts: Counter[str] = Counter()
    for _ in range(runs):
        plan, games = draw()
        fits = FittedModels.with_dependence_test(structs.replace(plan, rank_by=metric), games)
        strength = fits.strengths[metric]
        leader = strength.share.argmax()
        before, after = (
            each.significant_leads()[leader].sum() == plan.entrants - 1
            for each in (replace(strength, without_pair=None), strength)
        )
        counts.update(before=int(before), after=int(after), named=int(bool(fits.dependence)))
    return counts


def measure(scratch: Path, runs: int = 400) -> None:
    rng = np.random.default_rng(0)
    honest = Matches(scratch / "honest", [*SHOOTERS, *OTHERS], 10)
    cheats = Matches(scratch / "cheats", CHEATS, 20)

    def report(title: str, draw: Callable[[], tuple[Plan, Outcomes]]) -> None:
        for metric in ("score", "win_rate", "points"):
            counts = count_verdicts(draw, metric, runs)
            withheld = (counts["before"] - counts["after"]) / max(counts["before"], 1)
            print(
                f"{title}, {metric}: {counts['before']} significant winners in {runs} runs, of "
                f"which {withheld:.1%} are withheld. {counts['named'] / runs:.1%} name a pair.",
                flush=True,
            )

    def draw_honest(size: int, shooters: int, games: int) -> tuple[Plan, Outcomes]:
        parts = (SHOOTERS, shooters), (OTHERS, size - shooters)
        names = [bots[n]["name"] for bots, k in parts for n in rng.permutation(len(bots))[:k]]
        return honest.draw(names, games, rng)

    for size, shooters, games in _LINE_UPS:
        title = f"{size} honest bots with {shooters} shooters, {games:,} games each"
        report(title, partial(draw_honest, size, shooters, games))
    for games in (240, 1440):
        names = [bot["name"] for bot in CHEATS]
        report(
            f"An accomplice among 7, {games:,} games each", partial(cheats.draw, names, games, rng)
        )
