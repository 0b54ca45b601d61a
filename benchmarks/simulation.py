"""Simulate runs whose truth is known, through arena's own schedule and statistics.

A bot's result in a game is its skill, plus the luck of its seat's cards in that block, plus noise.
"""

import itertools
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from arena.common.limits import Limits
from arena.hearts.rules import Rules
from arena.scheduling import FORMATS, schedule, stages
from arena.stats.outcomes import Floats, Integers, Outcomes, score_of, wins_of
from arena.stats.strength import estimate_score_and_wins
from arena.store.plan import BotVersion, Plan

CARD_LUCK = 0.6


def draw_places(skill: Floats, luck: Floats, rng: np.random.Generator) -> Floats:
    performance = skill + CARD_LUCK * luck + rng.standard_normal(skill.shape)
    places: Floats = 1.0 + (performance[:, :, None] < performance[:, None, :]).sum(axis=2)
    return places


def _truth(skills: Floats, entrants: int, rng: np.random.Generator) -> dict[str, Floats]:
    games = 200_000
    results: dict[str, list[float]] = {"score": [], "win_rate": []}
    for bot in range(entrants):
        others = skills[entrants:] if len(skills) > entrants else np.delete(skills, bot)
        met = others[rng.random((games, len(others))).argpartition(2, axis=1)[:, :3]]
        table = np.column_stack([np.full(games, skills[bot]), met])
        places = draw_places(table, rng.standard_normal(table.shape), rng)
        results["score"].append(score_of(places)[:, 0].mean())
        results["win_rate"].append(wins_of(places)[:, 0].mean())
    return {metric: np.array(values) for metric, values in results.items()}


def build_plan(entrants: int, blocks_each: int, spread: float, format: str) -> tuple[Plan, Floats]:
    """Return a plan, and each bot's skill."""
    skills = np.linspace(-spread / 2, spread / 2, entrants)
    skills = np.append(skills, [0.0, 0.0, -0.3] if format == "gauntlet" else [])
    bots = tuple(BotVersion(str(n), "", "", (), ranked=n < entrants) for n in range(len(skills)))
    blocks = schedule.blocks_for(FORMATS[format], entrants, 4 * blocks_each)
    plan = Plan("simulated", "tournament", format, Rules(), Limits(), bots, ())
    return stages.start(plan, "simulated", blocks), skills


def coverage(
    entrants: int, blocks_each: int, runs: int, spread: float = 1.5, format: str = "round_robin"
) -> dict[str, float]:
    """Return the share of intervals containing the true value, and of runs whose rank ranges do."""
    rng = np.random.default_rng([entrants, blocks_each])
    plan, skills = build_plan(entrants, blocks_each, spread, format)
    truth = _truth(skills, entrants, rng)
    scheduled = list(itertools.chain.from_iterable(schedule.blocks(plan)))
    seated: Integers = np.array([game.bots for game in scheduled])
    block = np.array([game.block for game in scheduled])
    empty = replace(Outcomes.from_games([]), block=block)
    true_rank = entrants - np.arange(entrants)
    hits: defaultdict[str, float] = defaultdict(float)
    for _ in range(runs):
        order = np.append(rng.permutation(entrants), np.arange(entrants, len(skills)))
        drawn = seated if format == "gauntlet" else order[seated]
        luck = rng.standard_normal((block.max() + 1, 4))[block]
        outcomes = replace(empty, bots=drawn, places=draw_places(skills[drawn], luck, rng))
        strengths = estimate_score_and_wins(plan, outcomes)
        for metric in ("win_rate", "score"):
            strength = strengths[metric].among(plan.active)
            low, high = strength.bounds()
            hits[metric] += int(((low <= truth[metric]) & (truth[metric] <= high)).sum())
        _, low, high = strength.gaps()
        gaps, pairs = truth["score"][:, None] - truth["score"], ~np.eye(entrants, dtype=bool)
        hits["differences"] += float(((low <= gaps) & (gaps <= high))[pairs].sum()) / (entrants - 1)
        best, worst = strength.rank_ranges()
        hits["ranks"] += entrants * bool(((best <= true_rank) & (true_rank <= worst)).all())
    return {
        key: hits[key] / runs / entrants for key in ("score", "win_rate", "differences", "ranks")
    }


def measure(scratch: Path) -> None:
    runs = 2000
    for format, entrants, blocks in itertools.product(
        ("round_robin", "gauntlet"), (4, 20), (6, 12, 30, 60, 240)
    ):
        shares = coverage(entrants, blocks, runs, format=format)
        close = coverage(entrants, blocks, runs, spread=0.01, format=format)["ranks"]
        figures = ", ".join(f"{key} {share:.1%}" for key, share in shares.items())
        print(f"{format}, {entrants} bots, {blocks} blocks: {figures}, close ranks {close:.1%}")
    for entrants, blocks in itertools.product((8, 20), (12, 60, 240)):
        shares = coverage(entrants, blocks, runs, spread=5)
        figures = ", ".join(f"{key} {share:.1%}" for key, share in shares.items())
        print(f"round_robin, {entrants} bots far apart, {blocks} blocks: {figures}", flush=True)
