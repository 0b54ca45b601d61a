"""Measure, on real games, by what factor pairing reduces the games that a comparison needs."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arena import api
from arena.hearts.cards import SUIT_MASKS
from arena.stats.comparison import Criterion, PairedComparison
from arena.stats.game_results import Conditions
from arena.stats.outcomes import Floats, score_of
from arena.store.games import StoredGame
from arena.store.run_database import RunStore

RIVALS: dict[str, dict[str, object]] = {
    "another passing rule": {"path": "heuristic", "options": {"void_bonus": 0}},
    "duck": {"path": "duck"},
}


def measure(scratch: Path, games_each: int = 4800) -> dict[str, dict[str, float]]:
    bots = [{"name": name, **bot} for name, bot in RIVALS.items()] + [{"path": "heuristic"}]
    config = {"bots": bots, "format": "gauntlet", "games_per_bot": games_each, "seed": "pairing"}
    (scratch / "pairing.yaml").write_text(json.dumps(config))
    with RunStore(api.run(scratch / "pairing.yaml", out=scratch / "run").folder) as store:
        plan, games = store.plan, list(store.games())
    played = {bot.name: [g for g in games if n in g.bots] for n, bot in enumerate(plan.bots)}
    results = {}
    for name in RIVALS:
        new, old = played["heuristic"], played[name]
        paired = PairedComparison(Criterion("score", 0), Conditions.from_plan(plan))
        for start in range(0, len(new), 4):
            paired.add(new[start : start + 4] + old[start : start + 4])
        controls = _control_variates(new) - _control_variates(old)
        results[name] = ratios = {"passes that differ": _share_of_passes(new, old)}
        for metric in ("score", "points"):
            unpaired = _variance(new, metric) + _variance(old, metric)
            gaps = paired.differences(metric).leads.reshape(-1, 4).mean(axis=1)
            ratios[metric] = unpaired / (4 * gaps.var())
            ratios[f"{metric} with control variates"] = unpaired / (
                4 * _residuals(gaps, controls).var()
            )
        print(f"heuristic against {name}: " + ", ".join(f"{k} {v:.2f}" for k, v in ratios.items()))
    return results


def _variance(games: Sequence[StoredGame], metric: str) -> float:
    """Return the variance of one unpaired game's figure. Game n has the bot in seat n % 4."""
    records = [(game.record, number % 4) for number, game in enumerate(games)]
    if metric == "score":
        return float(score_of(np.array([record.places[seat] for record, seat in records])).var())
    totals, deals = np.array([(r.totals[seat], len(r.deals)) for r, seat in records]).T
    return float((totals - deals * totals.sum() / deals.sum()).var() / deals.mean() ** 2)


def _share_of_passes(new: Sequence[StoredGame], old: Sequence[StoredGame]) -> float:
    differ = [
        one.passes[number % 4] != other.passes[number % 4]
        for number, pair in enumerate(zip(new, old, strict=True))
        for one, other in zip(pair[0].record.deals, pair[1].record.deals, strict=False)
        if any(one.passes)
    ]
    return float(np.mean(differ))


def _control_variates(games: Sequence[StoredGame]) -> Floats:
    """Return control variates by block: sums whose true mean is zero whatever the bots do.

    Each is a count of cards dealt, less its expectation, times a weight known before the deal.
    """
    kinds = [
        suit & sum(1 << 13 * each + rank for each in range(4) for rank in ranks)
        for suit, ranks in itertools.product(
            (SUIT_MASKS[0] | SUIT_MASKS[1], *SUIT_MASKS[2:]), (range(4), range(10, 13))
        )
    ]
    sums = np.zeros((len(games), 2, len(kinds)))
    for number, game in enumerate(games):
        seat, totals = number % 4, np.zeros(4)
        for deal in game.record.deals:
            cards = np.array([[(hand & kind).bit_count() for kind in kinds] for hand in deal.hands])
            surprise = cards - cards.mean(axis=0)
            spread = 4 * np.sqrt(max(100 - totals.max(), 0) + 6)
            closeness = np.exp(-(((totals - totals[seat]) / spread) ** 2) / 2) / spread
            sums[number] += closeness @ (surprise - surprise[seat]), surprise[seat]
            totals += deal.points
    by_block: Floats = sums.reshape(len(games) // 4, 4, -1).mean(axis=1)
    return by_block


def _residuals(differences: Floats, controls: Floats) -> Floats:
    """Correct each half of the blocks with weights fitted on the other."""
    residuals = differences.copy()
    for half, other in (
        (slice(0, None, 2), slice(1, None, 2)),
        (slice(1, None, 2), slice(0, None, 2)),
    ):
        centred = differences[other] - differences[other].mean()
        residuals[half] -= controls[half] @ np.linalg.lstsq(controls[other], centred)[0]
    return residuals
