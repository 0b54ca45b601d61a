"""The table that a teacher grades by: a row for everyone who handed anything in."""

from typing import Any

import pandas as pd

from arena.common.text import key_error_line
from arena.stats.analysis import Analysis
from arena.store.plan import BotVersion, SkippedEntry

_COLUMNS = "bot author id source hash submitted late status reason rank score".split()
_BOUNDS = {"": "difference", "_low": "low", "_high": "high"}


def entrants(analysis: Analysis) -> pd.DataFrame:
    """Best first, and then those who did not play. Baselines and house bots have no row."""
    plan, standings = analysis.plan, analysis.standings
    baselines = [plan.bots[place].name for place in plan.active if plan.bots[place].baseline]
    pairs = analysis.differences[analysis.differences["other"].isin(baselines)]
    versus = {(pair["bot"], pair["other"]): pair for pair in pairs.to_dict("records")}
    figures = [(f"vs_{name}{end}", name, key) for name in baselines for end, key in _BOUNDS.items()]
    rejected = {
        each.name: f"Its newest version could not play: {_reason(each)}" for each in plan.rejected
    }
    points = ["points"] * (plan.rank_by == "points")
    rows = []
    for number in analysis.entered:
        bot = plan.bots[number]
        row = _row(bot, "ranked", rejected.get(bot.name, ""))
        row |= {key: standings.at[number, key] for key in ("rank", "score", *points)}
        rows.append(row | {column: versus[bot.name, name][key] for column, name, key in figures})
    rows += [_row(each, "broken", _reason(each)) for each in plan.skipped]
    rows += [_row(each, "withdrawn", each.reason) for each in plan.withdrawn]
    numbers = ["score", *(column for column, _, _ in figures), *points]
    table = pd.DataFrame(rows, columns=list(dict.fromkeys([*_COLUMNS, *numbers])))
    return table.astype({"rank": "Int64", "late": "boolean"} | dict.fromkeys(numbers, "float64"))


def _row(bot: BotVersion | SkippedEntry, status: str, reason: str = "") -> dict[str, Any]:
    given = bot.hand_in
    texts = bot.name, bot.author, given.id, given.source, bot.hash, given.submitted
    return dict(zip(_COLUMNS, [*texts, given.late, status, reason], strict=False))


def _reason(broken: SkippedEntry) -> str:
    """On one line. skipped.csv has more of what it printed."""
    last = key_error_line(broken.output)
    return " ".join([*broken.reason.splitlines(), *[f"It printed: {last}"] * bool(last)])
