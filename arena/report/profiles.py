"""Collect what the page and the feedback folders show about each bot."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.hearts.record import Fault
from arena.report import stage_history
from arena.stats.analysis import Analysis
from arena.stats.outcomes import Integers, Outcomes
from arena.store.plan import BotVersion

_OPPONENTS = 3
# Each trait is a column of stats.csv, its label and its format.
_TRAITS = (
    ("queens_per_deal", "Deals in which it takes the queen", ".1%"),
    ("hearts_per_deal", "Hearts taken a deal", ".2f"),
    ("clean_deal_rate", "Deals with no points", ".1%"),
    ("shot_rate", "Deals in which it shoots the moon", ".1%"),
    ("suffered_rate", "Deals in which it suffers a moon", ".1%"),
    ("points_left", "Points after passing left", ".2f"),
    ("points_right", "Points after passing right", ".2f"),
    ("points_across", "Points after passing across", ".2f"),
    ("points_hold", "Points with no pass", ".2f"),
    ("queen_pass_rate", "Passes the queen, when dealt it", ".0%"),
    ("void_pass_rate", "Passes that empty a suit", ".0%"),
    ("passed_hearts", "Hearts in a pass", ".2f"),
    ("passed_mean_rank", "Mean rank passed (ace 14)", ".1f"),
)


@dataclass(frozen=True)
class Profile:
    number: int
    """The bot's index in `plan.bots`."""
    bot: BotVersion
    standing: dict[Any, Any] | None
    """Its row of the standings, or None for a bot in a gauntlet's field."""
    places: list[float]
    """The share of its games in each place."""
    plain_points: float
    """Its points per deal, not adjusted for the strength of its opponents."""
    timing: dict[Any, Any]
    traits: list[tuple[str, str, str]]
    """Each is a label, the bot's figure, and the others' median (in a gauntlet, the field's)."""
    easiest: list[dict[Any, Any]]
    hardest: list[dict[Any, Any]]
    faults: list[tuple[int, Fault]]
    games: list[int]
    """The ids of its games, from best to worst."""
    history: list[dict[Any, Any]]
    """Its versions, the earliest first."""


def build_profiles(analysis: Analysis) -> list[Profile]:
    """Build a profile for each bot, best first, with a gauntlet's field last."""
    plan, stats = analysis.plan, analysis.stats
    deals = stats["deals"].where(stats["deals"] > 0)
    style = stats.assign(
        shot_rate=stats["moons_shot"] / deals, suffered_rate=stats["moons_suffered"] / deals
    )[[column for column, _, _ in _TRAITS]]
    places = stats[["first", "second", "third", "fourth"]].div(stats["games"].clip(1), axis=0)
    standings = analysis.standings.to_dict("index")
    points = analysis.counted.points_per_deal(len(plan.bots))
    timing = analysis.timing.to_dict("records")
    head_to_head: dict[str, list[dict[Any, Any]]] = {bot.name: [] for bot in plan.bots}
    for row in analysis.head_to_head.sort_values(["ahead_rate", "opponent"]).to_dict("records"):
        head_to_head[row["bot"]].append(row)
    versions = stage_history.versions_by_name(analysis)

    def build(index: int) -> Profile:
        bot = plan.bots[index]
        peers = list(plan.field) or [other for other in plan.active if other != index]
        own, others = style.iloc[index], style.iloc[peers].median()
        opponents = head_to_head[bot.name]
        hard_count = min(_OPPONENTS, len(opponents) // 2)
        return Profile(
            number=index,
            bot=bot,
            standing=standings.get(index),
            places=list(places.iloc[index]),
            plain_points=float(points[index]) if stats["games"].iloc[index] else math.nan,
            timing=timing[index],
            traits=[
                (label, format(own[column], spec), _figure(others[column], spec))
                for column, label, spec in _TRAITS
                if not math.isnan(own[column])
            ],
            easiest=opponents[hard_count:][::-1][:_OPPONENTS],
            hardest=opponents[:hard_count],
            faults=analysis.faults_by_bot.get(index, []),
            games=best_to_worst(analysis.valid_games, index).tolist(),
            history=versions.get(bot.name, []),
        )

    return [build(index) for index in (*analysis.standings.index, *plan.field)]


def best_to_worst(games: Outcomes, bot: int) -> Integers:
    """Return a bot's game ids, sorted by place and then by its lead over the best opponent."""
    rows, seats = np.nonzero(games.bots == bot)
    others = np.where(games.bots[rows] == bot, np.inf, games.totals[rows]).min(axis=1)
    order = np.lexsort((games.points[rows, seats] - others, games.places[rows, seats]))
    ids: Integers = games.id[rows[order]]
    return ids


def _figure(value: float, spec: str) -> str:
    return "-" if math.isnan(value) else format(value, spec)
