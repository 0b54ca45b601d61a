"""Build a row for each entrant, from which entrants.csv and the site's class.csv are made."""

from typing import Any

import pandas as pd

from arena.common.text import main_error_line
from arena.report import csv_files
from arena.stats.analysis import Analysis
from arena.store.plan import BotVersion, SkippedEntry

_COLUMNS = "bot author id source hash submitted late status reason rank score".split()
_BOUNDS = {"": "difference", "_low": "low", "_high": "high"}


def build_table(analysis: Analysis) -> pd.DataFrame:
    """Return a row for everyone who submitted, best first. Baselines and house bots have none."""
    plan, standings = analysis.plan, analysis.standings
    baselines = [plan.bots[index].name for index in plan.active if plan.bots[index].baseline]
    pairs = analysis.differences[analysis.differences["other"].isin(baselines)]
    versus = {(pair["bot"], pair["other"]): pair for pair in pairs.to_dict("records")}
    figures = [
        (f"vs_{name}{suffix}", name, key) for name in baselines for suffix, key in _BOUNDS.items()
    ]
    rejected = {
        each.name: f"Its newest version could not play: {describe_failure(each)}"
        for each in plan.rejected
    }
    points = ["points"] * (plan.rank_by == "points")
    rows = []
    for index in analysis.ranked_bots:
        bot = plan.bots[index]
        row = _row(bot, "ranked", rejected.get(bot.name, ""))
        row |= {key: standings.at[index, key] for key in ("rank", "score", *points)}
        rows.append(row | {column: versus[bot.name, name][key] for column, name, key in figures})
    rows += [_row(each, "broken", describe_failure(each)) for each in plan.skipped]
    rows += [_row(each, "withdrawn", each.reason) for each in plan.withdrawn]
    numbers = ["score", *(column for column, _, _ in figures), *points]
    table = pd.DataFrame(rows, columns=list(dict.fromkeys([*_COLUMNS, *numbers])))
    return table.astype({"rank": "Int64", "late": "boolean"} | dict.fromkeys(numbers, "float64"))


def rows_by_name(analysis: Analysis) -> dict[str, dict[str, str]]:
    """Map each bot's name to its first row of entrants.csv, with the cells as strings."""
    rows = csv_files.parse(csv_files.csv_text(build_table(analysis))).to_dict("records")
    return {row["bot"]: {str(key): row[key] for key in row} for row in reversed(rows)}


def _row(bot: BotVersion | SkippedEntry, status: str, reason: str = "") -> dict[str, Any]:
    hand_in = bot.hand_in
    texts = bot.name, bot.author, hand_in.id, hand_in.source, bot.hash, hand_in.submitted
    return dict(zip(_COLUMNS, [*texts, hand_in.late, status, reason], strict=False))


def describe_failure(entry: SkippedEntry) -> str:
    """Return why an entry could not play, on one line. skipped.csv has more of its output."""
    last = main_error_line(entry.output)
    return " ".join([*entry.reason.splitlines(), *[f"It printed: {last}"] * bool(last)])
