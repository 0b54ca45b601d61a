"""A run's stages and each bot's versions, as the terminal, the page and the feedback tell them."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import pandas as pd

from arena.common.text import count, listing
from arena.hearts.shuffle import commitment
from arena.report import formatting
from arena.scheduling import schedule
from arena.stats.analysis import Analysis
from arena.stats.standings import POINTS_COLUMNS
from arena.store.plan import Plan, Stage

_COLUMNS = "bot version hash entered games score score_low score_high active".split()


class Chapter(NamedTuple):
    """A stage, for readers."""

    number: int
    at: str
    changes: str
    played: int
    called_off: int
    planned: int
    commitment: str
    seed: str
    """Empty while a game of it is yet to be played, and on an anonymous page."""


def chapters(plan: Plan, stored: bytearray) -> Iterator[Chapter]:
    unfinished = {stage.number for stage in schedule.unfinished(plan, stored)}
    settled = schedule.settled(plan, stored)
    for stage in plan.stages:
        # A seed gives the seating, and that gives the order of the true names.
        secret = stage.number in unfinished or plan.report == "anonymous"
        played, over = (
            marks.count(1, stage.games.start, stage.games.stop) for marks in (stored, settled)
        )
        seed = commitment(stage.seed), "" if secret else stage.seed
        counts = played, over - played, stage.game_count
        yield Chapter(stage.number, stage.started, _told(plan, stage), *counts, *seed)


def _told(plan: Plan, stage: Stage) -> str:
    """A page for the class does not say for ever who was thrown out."""
    if stage.groups is None:
        return f"{count(len(plan.new_entrants(stage)), 'bot')} began."
    return " ".join(changes(plan, stage, name_removed=plan.report == "full")) or "More games."


def changes(plan: Plan, stage: Stage, name_removed: bool = True) -> Iterator[str]:
    """Says who entered and who left. Removed and restored bots can be only counted."""
    retired = {plan.bots[bot].name for bot in stage.retired}
    restored = {plan.bots[bot].name for bot in stage.restored}
    entered = {plan.bots[bot].name: plan.versions[bot] for bot in stage.entered}
    lists = {
        "Added": entered.keys() - retired,
        "Replaced": {f"{name} (version {entered[name]})" for name in entered.keys() & retired},
        "Restored": restored,
        "Removed": {plan.bots[bot].name for bot in stage.withdrawn},
        "No longer needed": retired - entered.keys() - restored,
    }
    for what, names in lists.items():
        if names and not name_removed and what in ("Restored", "Removed"):
            yield f"{what}: {count(len(names), 'bot')}."
        elif names:
            yield f"{what}: {listing(sorted(names), 12)}."


def table(analysis: Analysis) -> pd.DataFrame:
    versions = analysis.versions.sort_values(["bot", "version"], kind="stable")
    return versions.filter([*_COLUMNS, *POINTS_COLUMNS]).reset_index(drop=True)


def by_name(analysis: Analysis) -> dict[str, list[dict[Any, Any]]]:
    """The earliest first."""
    found = defaultdict(list)
    for row in analysis.versions.to_dict("records"):
        found[row["bot"]].append(row)
    return found


def metric(plan: Plan) -> str:
    """The one that versions are shown by."""
    return "points" if plan.rank_by == "points" else "score"


def interval(row: dict[Any, Any], metric: str) -> str:
    """Of a version's figure, or why it has none."""
    if row["withdrawn"]:
        return "withdrawn"
    if pd.isna(row[metric]):
        return "no game links it to today's bots" if row["games"] else "none of its games count"
    return formatting.span(row[f"{metric}_low"], row[f"{metric}_high"], metric)


def day(stored_time: str) -> str:
    """To the minute, by the organiser's clock. A run may not have recorded it."""
    return f"{datetime.fromisoformat(stored_time):%Y-%m-%d %H:%M %Z}" if stored_time else "-"
