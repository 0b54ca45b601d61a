"""Simulate seasons, in which bots arrive, improve and leave, through arena's own updates.

Games are drawn as in `simulation`. The truth is a bot's mean against the last day's opponents.
"""

import copy
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from scipy.special import ndtr

from arena.common.limits import Limits
from arena.hearts.rules import Rules
from arena.scheduling import FORMATS, balanced_tables, schedule, stages
from arena.stats.analysis import find_counted_games
from arena.stats.outcomes import Floats, Outcomes, score_of
from arena.stats.strength import estimate_score_and_wins
from arena.store.plan import BotVersion, Plan
from benchmarks.simulation import CARD_LUCK, draw_places

_search = balanced_tables.rounds
_FIELD = [0.0, 0.0, -0.3]
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(48)


class Season(NamedTuple):
    """A kind of season. A new version gains `progress` in skill, and bots differ by `spread`."""

    bots: int = 12
    weeks: int = 8
    games_each: int = 120
    progress: float = 0.3
    spread: float = 0.5
    format: str = "round_robin"


STEEP = Season(progress=0.8, spread=1, games_each=240)


def build_plan(kind: Season, rng: np.random.Generator) -> tuple[Plan, Floats]:
    """Return a plan and each version's skill. The first bot never changes; the last equals it."""
    format = FORMATS[kind.format]
    skills = [0.0, *kind.spread * rng.standard_normal(kind.bots - 1)]
    skills += _FIELD * format.has_field
    bots = [BotVersion(str(n), "", "", (), ranked=n < kind.bots) for n in range(len(skills))]
    blocks = schedule.blocks_for(format, kind.bots, kind.games_each)
    plan = Plan("season", "tournament", kind.format, Rules(), Limits(), tuple(bots), stages=())
    plan = stages.start(plan, str(rng.random()), blocks)
    for week in range(1, kind.weeks + 1):
        others = rng.permutation(plan.active[1:]).tolist()
        leaving = others[:1] if rng.random() < 0.4 and len(others) > 4 else []
        improving = others[1 : 1 + rng.binomial(len(others) - 1, 0.35)]
        gains = kind.progress * (1 + rng.standard_normal(len(improving)))
        new = {
            plan.bots[n].name: skills[n] + gain for n, gain in zip(improving, gains, strict=True)
        }
        if rng.random() < 0.5:
            level = float(np.mean([skills[bot] for bot in plan.active]))
            new[f"late-{week}"] = level + kind.spread * rng.standard_normal()
        if week == kind.weeks:
            new["twin"] = 0.0
        gone = {plan.bots[bot].name for bot in leaving}
        withdrawn = [n for n, bot in enumerate(plan.bots) if bot.name in gone]
        entering = [BotVersion(name, "", "", ()) for name in new]
        played = bytearray(b"\1" * (plan.last_game + 1))
        secret = rng.bytes(stages.SECRET_BYTES).hex()
        plan = stages.add(plan, played, entering, improving, withdrawn, secret=secret)
        skills += new.values()
    return plan, np.array(skills)


@cache
def _first_rounds(bots: int) -> Iterator[list[balanced_tables.Table]]:
    return itertools.tee(_search(bots), 1)[0]


def _cached_rounds(bots: int) -> Iterator[list[balanced_tables.Table]]:
    """Reuse the search for tables that begins every season, which would take most of the time."""
    return copy.copy(_first_rounds(bots))


def _truth(plan: Plan, skills: Floats) -> dict[str, Floats]:
    """Return the active bots' true figures, by integrating over each one's normal performance."""
    noise = np.hypot(1, CARD_LUCK)
    results: dict[str, list[float]] = {"score": [], "win_rate": []}
    for bot in plan.active:
        others = list(plan.field) or [other for other in plan.active if other != bot]
        beats = ndtr((skills[bot] - skills[others, None]) / noise + _NODES)
        one, two, three = ((beats**power).sum(axis=0) for power in (1, 2, 3))
        n = len(others)
        all_three = (one**3 - 3 * one * two + 2 * three) / (n * (n - 1) * (n - 2))
        results["score"].append(6 * np.average(one / n, weights=_WEIGHTS) - 3)
        results["win_rate"].append(np.average(all_three, weights=_WEIGHTS))
    return {metric: np.array(values) for metric, values in results.items()}


def _play_seasons(
    kind: Season, plans: int, repeats: int
) -> Iterator[tuple[Plan, Floats, Outcomes]]:
    """Yield each plan and its skills `repeats` times, each time with new results of its games."""
    rng, empty = np.random.default_rng(kind[:3]), Outcomes.from_games([])
    for _ in range(plans):
        plan, skills = build_plan(kind, rng)
        scheduled = itertools.chain.from_iterable(schedule.blocks(plan))
        ids, blocks, bots, _ = map(np.array, zip(*scheduled, strict=True))
        chosen = find_counted_games(plan, replace(empty, id=ids, bots=bots))
        counted = replace(empty, block=blocks[chosen], bots=bots[chosen])
        for _ in range(repeats):
            luck = rng.standard_normal((blocks.max() + 1, 4))[blocks]
            places = draw_places(skills[bots], luck, rng)
            yield plan, skills, replace(counted, places=places[chosen])


@mock.patch.object(balanced_tables, "rounds", _cached_rounds)
def simulate(kind: Season, seasons: int, repeats: int = 1) -> dict[str, float]:
    """Return the coverages, and the first bot's lead over its late twin, with standard error.

    Planning takes most of the time, so `repeats` of the seasons may share each plan.
    """
    results: defaultdict[str, list[float]] = defaultdict(list)
    for plan, skills, outcomes in _play_seasons(kind, seasons // repeats, repeats):
        truth = _truth(plan, skills)
        strengths = estimate_score_and_wins(plan, outcomes)
        for metric in ("win_rate", "score"):
            strength = strengths[metric].among(plan.active)
            low, high = strength.bounds()
            holds = (low <= truth[metric]) & (truth[metric] <= high)
            results[metric] += holds.tolist()
        true_gaps, pairs = truth["score"][:, None] - truth["score"], ~np.eye(len(low), dtype=bool)
        _, low, high = strength.gaps()
        results["differences"] += ((low <= true_gaps) & (true_gaps <= high))[pairs].tolist()
        best, worst = strength.rank_ranges()
        highest, lowest = (1 + (true_gaps < -1e-9).sum(axis=1), (true_gaps < 1e-9).sum(axis=1))
        results["ranks"].append(bool(((best <= highest) & (lowest <= worst)).all()))
        results["early twin"].append(holds[0])
        results["lead"].append(strength.mean[0] - strength.mean[-1])
        scores = score_of(outcomes.places)
        early, late = (scores[outcomes.bots == bot].mean() for bot in (0, len(skills) - 1))
        results["plain lead"].append(early - late)
    error = float(np.std(results["lead"]) / np.sqrt(seasons))
    return {key: float(np.mean(values)) for key, values in results.items()} | {"error": error}


def measure(scratch: Path) -> None:
    for name, kind in {
        "12 bots, 8 weeks": Season(),
        "6 bots, 48 games each": Season(bots=6, games_each=48),
        "12 bots, all but equal": Season(progress=0.005, spread=0.005),
        "12 bots, steep progress": STEEP,
        "60 bots, 288 games each": Season(bots=60, weeks=5, games_each=288),
        "a gauntlet of 12": Season(format="gauntlet"),
    }.items():
        results = simulate(kind, 2000)
        shares = ("score", "win_rate", "differences", "ranks", "early twin")
        print(
            f"{name}: {', '.join(f'{key} {results[key]:.1%}' for key in shares)}; the early twin "
            f"leads by {results['lead']:+.3f} ± {results['error']:.3f}, and by plain means "
            f"{results['plain lead']:+.3f}",
            flush=True,
        )
