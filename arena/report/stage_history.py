"""Describe a run's stages and each bot's versions, for the terminal, the page and the feedback."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import pandas as pd

from arena.common.text import count, join_words
from arena.hearts.shuffle import commitment
from arena.report import formatting
from arena.scheduling import schedule
from arena.stats.analysis import Analysis
from arena.stats.standings import POINTS_COLUMNS
from arena.store.plan import Plan, Stage

_COLUMNS = "bot version hash entered games score score_low score_high active".split()


class StageSummary(NamedTuple):
    """A stage as the page's History section shows it."""

    number: int
    started: str
    changes: str
    played: int
    cancelled: int
    planned: int
    commitment: str
    seed: str
    """The seed is empty while the stage has games to play, and on an anonymous page."""


def summarise_stages(plan: Plan, stored: bytearray) -> Iterator[StageSummary]:
    unfinished = {stage.number for stage in schedule.unfinished_stages(plan, stored)}
    done = schedule.mark_done(plan, stored)
    for stage in plan.stages:
        # An anonymous page hides the seed, which reveals the seating and so the real names' order.
        secret = stage.number in unfinished or plan.report == "anonymous"
        played = stored.count(1, stage.games.start, stage.games.stop)
        cancelled = done.count(1, stage.games.start, stage.games.stop) - played
        counts = played, cancelled, stage.game_count
        seeds = commitment(stage.seed), "" if secret else stage.seed
        yield StageSummary(stage.number, stage.started, _describe(plan, stage), *counts, *seeds)


def _describe(plan: Plan, stage: Stage) -> str:
    """Describe a stage's changes. A public page does not name the bots that were removed."""
    if stage.groups is None:
        return f"{count(len(plan.new_entrants(stage)), 'bot')} began."
    changes = describe_changes(plan, stage, name_removed=plan.report == "full")
    return " ".join(changes) or "More games."


def describe_changes(plan: Plan, stage: Stage, name_removed: bool = True) -> Iterator[str]:
    """Yield who entered and left. Without `name_removed`, only count removed and restored bots."""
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
            yield f"{what}: {join_words(sorted(names), 12)}."


def versions_table(analysis: Analysis) -> pd.DataFrame:
    versions = analysis.versions.sort_values(["bot", "version"], kind="stable")
    return versions.filter([*_COLUMNS, *POINTS_COLUMNS]).reset_index(drop=True)


def versions_by_name(analysis: Analysis) -> dict[str, list[dict[Any, Any]]]:
    """Return each bot's versions by its name, the earliest first."""
    versions = defaultdict(list)
    for row in analysis.versions.to_dict("records"):
        versions[row["bot"]].append(row)
    return versions


def metric(plan: Plan) -> str:
    """Return the metric by which versions are shown."""
    return "points" if plan.rank_by == "points" else "score"


def interval(row: dict[Any, Any], metric: str) -> str:
    """Format the interval of a version's figure, or return why it has none."""
    if row["withdrawn"]:
        return "withdrawn"
    if pd.isna(row[metric]):
        return "no game links it to today's bots" if row["games"] else "none of its games count"
    return formatting.span(row[f"{metric}_low"], row[f"{metric}_high"], metric)


def format_time(stored_time: str) -> str:
    """Format a time to the minute in the organiser's time zone, or a dash if none was stored."""
    return f"{datetime.fromisoformat(stored_time):%Y-%m-%d %H:%M %Z}" if stored_time else "-"
