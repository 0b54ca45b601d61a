"""Measure how wide the marks' intervals are and how often they hold the truth, and time a class.

Real games are played once. Each simulated grading draws its blocks from those, and the truth is the
mark that all of them give.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from arena import api
from arena.competition.create import create_competition
from arena.config.marks import DEFAULT
from arena.runs.kinds.grading import DEFAULT_GAMES
from arena.stats.marks import Scale
from arena.stats.outcomes import Outcomes
from arena.stats.strength import estimate
from arena.store.plan import GAMES_PER_TABLE, Plan
from arena.store.run_database import RunStore
from benchmarks.dependence import STYLES, styled

BOTS = [
    {"name": "as heuristic", "path": "heuristic"},
    {"name": "near heuristic", "path": "heuristic", "options": {"moon_alarm": 4}},
    {"name": "no voids", "path": "heuristic", "options": {"void_bonus": 0}},
    "moon",
    *map(styled, ("careful", "moody", "fragile", "lowest", "highest")),
]


def simulate(
    plan: Plan, games: Outcomes, games_each: int, late: bool, runs: int
) -> dict[str, tuple[float, float, float]]:
    """Return each bot's true mark, its intervals' mean reach each way, and their coverage.

    A `late` hand-in plays other shuffles than the reference bots.
    """
    rng, size = np.random.default_rng([games_each, late]), games_each // GAMES_PER_TABLE
    marks = {n: DEFAULT[bot.name] for n, bot in enumerate(plan.bots) if bot.name in DEFAULT}
    bots = [n for n in plan.active if n not in marks]
    whole = Scale(estimate(plan, games, "points"), marks)
    truth = np.array([whole.mark(bot) for bot in bots])
    rows = np.arange(len(games.id)).reshape(-1, plan.games_per_block)
    is_student = np.isin(games.bots[rows[0]], bots).any(axis=1)
    bounds = []
    for _ in range(runs):
        first, second = (rows[rng.integers(len(rows), size=size)] for _ in range(2))
        blocks = np.arange(size)[:, None] + size * (is_student & late)
        drawn = games.rows(np.where(is_student & late, second, first).ravel())
        scale = Scale(estimate(plan, replace(drawn, block=blocks.ravel()), "points"), marks)
        bounds.append([scale.bounds(bot) for bot in bots])
    low, high = np.array(bounds).transpose(2, 0, 1)
    figures = truth, (high - low).mean(axis=0) / 2, ((low <= truth) & (truth <= high)).mean(axis=0)
    return {plan.bots[bot].name: tuple(row) for bot, *row in zip(bots, *figures, strict=True)}


def time_class(folder: Path, size: int = 60) -> None:
    create_competition(folder)
    source, styles = Path(STYLES).read_text(), ("careful", "moody", "lowest", "highest")

    def hand_in(number: int) -> None:
        text = source.replace('self.options["style"]', repr(styles[number % len(styles)]))
        (folder / "entries" / f"student-{number}.py").write_text(f"{text}# {number}\n")

    def time_grading(title: str) -> None:
        began = time.perf_counter()
        api.grades(folder)
        print(f"{title}: {time.perf_counter() - began:.1f} s", flush=True)

    for number in range(size):
        hand_in(number)
    time_grading(f"{size} simple bots")
    time_grading("Nothing new")
    hand_in(size)
    time_grading("One late hand-in")


def measure(scratch: Path, runs: int = 1000) -> None:
    config = {"bots": [*DEFAULT, *BOTS], "format": "gauntlet", "games_per_bot": 3600}
    with RunStore(api.run(config, out=scratch / "games").folder) as store:
        plan, games = store.plan, Outcomes.from_games(list(store.games()))
    for games_each, late in ((DEFAULT_GAMES, False), (DEFAULT_GAMES, True), (96, False)):
        print(f"{games_each} games each{', handed in late' * late}:")
        for name, (mark, reach, held) in simulate(plan, games, games_each, late, runs).items():
            print(f"  {name:<16}{mark:6.1f} ± {reach:.1f}, held in {held:.1%}", flush=True)
    time_class(scratch / "class")
