"""Simulate runs ranked by points, with known skills, using arena's schedule and statistics.

In each deal the queen and three sets of hearts each go to the seat that does worst, by its skill,
the luck of its cards in that block, and noise. All four to one seat are a moon. Games end at 100.
"""

import itertools
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import structs

from arena.hearts.rules import ALL_POINTS, Rules
from arena.scheduling import schedule
from arena.stats.analysis import find_counted_games
from arena.stats.outcomes import Floats, Integers, Outcomes
from arena.stats.strength import estimate
from arena.store.plan import Plan
from benchmarks import seasons, simulation

_SET_POINTS = np.array([13, 5, 4, 4])
_RULES = Rules(max_deals=16)
HOUSE_RULES = _RULES._replace(moon="subtract", jack_of_diamonds=-10, no_tricks=-5)
# A deal is a tenth of a game, so skill matters less in it.
_SKILL_PER_DEAL = 0.4


class Conditions(NamedTuple):
    """The conditions at every table. Every third bot forfeits the share `forfeits` of its games."""

    rules: Rules = _RULES
    forfeits: float = 0.0


def simulate_games(
    table: Conditions, skills: Floats, bots: Integers, block: Integers, rng: np.random.Generator
) -> Outcomes:
    """Simulate a game for each row of `bots`. The result has points and moons, but no places."""
    rules, seats, deal = table.rules, np.arange(4), np.arange(table.rules.max_deals)[:, None]
    luck = rng.standard_normal((block.max() + 1, len(deal), 1, 4), np.float32)[block]
    performance = rng.standard_normal((len(bots), len(deal), len(_SET_POINTS), 4), np.float32)
    performance += simulation.CARD_LUCK * luck + _SKILL_PER_DEAL * skills[bots][:, None, None]
    points = _SET_POINTS @ (performance.argmin(axis=3)[..., None] == seats)
    cards, shot = points, points == ALL_POINTS
    moon = ALL_POINTS * {"add": ~shot, "subtract": -1 * shot, "off": shot}[rules.moon]
    trickless = (points == 0) & (rng.random(points.shape) < 0.2)
    points = np.where(shot.any(axis=2, keepdims=True), moon, points + rules.no_tricks * trickless)
    points += rules.jack_of_diamonds * (performance[:, :, 0].argmax(axis=2)[..., None] == seats)
    over = np.logical_or.accumulate(points.cumsum(axis=1).max(axis=2) >= rules.target, axis=1)
    deals = np.minimum((~over).sum(axis=1) + 1, len(deal))
    dealt = deal < deals[:, None, None]
    forfeited = (bots % 3 == 1) & (rng.random(bots.shape) < table.forfeits)
    lost = forfeited[:, None] & (deal >= rng.integers(0, deals[:, None], bots.shape)[:, None])
    totals, charged = (
        (each * dealt).sum(axis=1) for each in (points, np.where(lost, ALL_POINTS, points))
    )
    games = replace(Outcomes.from_games([]), block=block, bots=bots, deals=deals, totals=totals)
    moons, cards = ((each * dealt).sum(axis=1) for each in (shot, cards))
    return replace(games, points=charged, moons_shot=moons, card_points=cards)


def _truth(
    plan: Plan, skills: Floats, table: Conditions, games: int, rng: np.random.Generator
) -> Floats:
    """Return each active bot's points a deal, against the field or three random others."""
    results = []
    for bot in plan.active:
        others = np.array(plan.field or [other for other in plan.active if other != bot])
        met = others[rng.random((games, len(others))).argpartition(2, axis=1)[:, :3]]
        drawn = simulate_games(table, skills, np.insert(met, 0, bot, axis=1), np.arange(games), rng)
        results.append(drawn.points[:, 0].sum() / drawn.deals.sum())
    return np.array(results)


def coverage(
    plan: Plan, skills: Floats, table: Conditions, runs: int, truth_games: int = 20_000
) -> dict[str, float]:
    """Return the share of intervals containing the true value, and of runs whose rank ranges do.

    The schedule is the same in every run, so that no bias from the opponents met averages out.
    """
    rng = np.random.default_rng([plan.games, runs])
    plan = structs.replace(plan, rules=table.rules)
    truth = _truth(plan, skills, table, truth_games, rng)
    leads, pairs = truth - truth[:, None], ~np.eye(len(truth), dtype=bool)
    rank = 1 + (leads < 0).sum(axis=1)
    scheduled = itertools.chain.from_iterable(schedule.blocks(plan))
    ids, block, bots, _ = map(np.array, zip(*scheduled, strict=True))
    chosen = find_counted_games(plan, replace(Outcomes.from_games([]), id=ids, bots=bots))
    results: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(runs):
        games = simulate_games(table, skills, bots[chosen], block[chosen], rng)
        strength = estimate(plan, games, "points").among(plan.active)
        low, high = strength.bounds()
        results["points"].append(((low <= truth) & (truth <= high)).mean())
        _, low, high = strength.gaps()
        results["differences"].append(((low <= leads) & (leads <= high))[pairs].mean())
        best, worst = strength.rank_ranges()
        results["ranks"].append(((best <= rank) & (rank <= worst)).all())
    return {key: float(np.mean(shares)) for key, shares in results.items()}


def measure(scratch: Path) -> None:
    rng = np.random.default_rng(0)
    runs = {
        f"{format}, {bots} bots, {blocks} blocks": simulation.build_plan(bots, blocks, 1.5, format)
        for format, bots in (("round_robin", 4), ("round_robin", 20), ("gauntlet", 4))
        for blocks in (6, 60)
    }
    runs["round_robin, 8 bots far apart, 60 blocks"] = simulation.build_plan(
        8, 60, 5, "round_robin"
    )
    runs["a season"] = seasons.build_plan(seasons.Season(), rng)
    for number in range(1, 6):
        runs[f"season {number} of steep progress"] = seasons.build_plan(seasons.STEEP, rng)
    tables = {
        "standard": Conditions(),
        "house rules": Conditions(HOUSE_RULES),
        "forfeits": Conditions(forfeits=0.05),
    }
    for (name, run), (kind, table) in itertools.product(runs.items(), tables.items()):
        shares = coverage(*run, table, 200 if run[0].is_updated else 400)
        figures = ", ".join(f"{key} {share:.1%}" for key, share in shares.items())
        print(f"{name}, {kind}: {figures}", flush=True)
