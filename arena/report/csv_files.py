"""Build, format and read a run's CSV files."""

import io
from pathlib import Path

import pandas as pd

from arena.common.text import spreadsheet_csv
from arena.stats.analysis import Analysis

ONLY_WITH_ROWS = ("packages", "skipped", "marks")
FOR_SPREADSHEETS = (
    "entrants",
    "standings",
    "differences",
    "versions",
    "skipped",
    "faults",
    "marks",
)
"""The tables that a teacher opens. The others are for programs, and are plain UTF-8."""
# Programs join the files on these columns, so a ranked bot's name must be the same in every file.
_KEY_COLUMNS = ("bot", "other")


def common_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Return the tables that every kind of run has. Bots come best first, and the field last."""
    order = [*analysis.standings.index, *analysis.plan.field]
    skipped = [(each.name, each.full_reason) for each in analysis.plan.skipped]
    bots = [analysis.plan.bots[index] for index in analysis.plan.playing]
    pins = [(bot.name, *pin.split("==")) for bot in bots for pin in bot.packages]
    tables = {}
    if pins:
        tables["packages"] = pd.DataFrame(pins, columns=["bot", "package", "version"])
    if skipped:
        tables["skipped"] = pd.DataFrame(skipped, columns=["bot", "reason"])
    return tables | {
        "games": analysis.games_table,
        "head_to_head": analysis.head_to_head,
        "stats": analysis.stats.iloc[order].reset_index(drop=True),
        "faults": analysis.faults_table(),
        "timing": analysis.timing.iloc[order].reset_index(drop=True),
    }


def file_content(name: str, table: pd.DataFrame) -> bytes:
    """Return the content of the file for the table called `name`."""
    return for_spreadsheet(table) if name in FOR_SPREADSHEETS else csv_text(table).encode()


def for_spreadsheet(table: pd.DataFrame) -> bytes:
    texts = parse(csv_text(table))
    return spreadsheet_csv([[*texts.columns], *texts.to_numpy().tolist()], _KEY_COLUMNS)


def csv_text(table: pd.DataFrame, nudge: float = 0.0) -> str:
    """Format a table as CSV with four decimals. `nudge` is added to each float before rounding."""
    figures = table.select_dtypes("float").columns
    rounded = table.assign(**{name: (table[name] + nudge).round(4) + 0.0 for name in figures})
    return rounded.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def read(path: Path, only: str | None = None) -> pd.DataFrame:
    """Read a CSV file as text, whatever its line endings. An unreadable file gives no columns."""
    try:
        return parse(path.read_text(encoding="utf-8-sig"), only)
    except (FileNotFoundError, ValueError):
        return pd.DataFrame()


def parse(text: str, only: str | None = None) -> pd.DataFrame:
    """Parse CSV into a table of strings, with all columns or `only` one."""
    columns = [only] if only else None
    return pd.read_csv(io.StringIO(text), dtype=str, na_filter=False, usecols=columns)
