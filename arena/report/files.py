"""Writes a run's CSV files and logs. Each file appears whole or not at all."""

import os
from pathlib import Path

import pandas as pd

from arena.stats.results import Results
from arena.store import Store


def tables(results: Results) -> dict[str, pd.DataFrame]:
    """By file name, less `.csv`. Bots come best first, and a gauntlet's field last."""
    order = [*results.standings.index, *range(results.plan.entrants, len(results.plan.bots))]
    skipped = [(as_text(each.name), as_text(each.reason)) for each in results.plan.skipped]
    return {
        **({"skipped": pd.DataFrame(skipped, columns=["bot", "reason"])} if skipped else {}),
        "standings": results.standings.reset_index(drop=True),
        "games": results.games_table(),
        "head_to_head": results.head_to_head,
        "stats": results.stats.iloc[order].reset_index(drop=True),
        "faults": results.faults_table(),
        "timing": results.timing.iloc[order].reset_index(drop=True),
    }


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from taking the name of a refused entry or file for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell


def csv_text(table: pd.DataFrame) -> str:
    figures = table.select_dtypes("float").columns
    rounded = table.assign(**{name: table[name].round(4) + 0.0 for name in figures})
    return rounded.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def write_logs(store: Store) -> None:
    for number, bot in enumerate(store.plan.bots):
        output = []
        for log in store.logs(number):
            if log.forfeited:
                write(store.folder / bot.log_of(log.game), log.text)
            else:
                output.append(f"=== game {log.game} ===\n{log.text.rstrip()}\n")
        if output:
            write(store.folder / "logs" / bot.folder / "output.log", "".join(output))


def write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
