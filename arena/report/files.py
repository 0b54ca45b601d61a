"""Writes a run's CSV files and logs. Each file appears whole or not at all."""

import os
from pathlib import Path

import pandas as pd

from arena.stats.results import Results
from arena.store import Store


def tables(results: Results) -> dict[str, pd.DataFrame]:
    """By file name, less `.csv`. Bots come best first, and a gauntlet's field last."""
    order = [*results.standings.index, *range(results.plan.entrants, len(results.plan.bots))]
    return {
        "standings": results.standings.reset_index(drop=True),
        "games": results.games_table(),
        "head_to_head": results.head_to_head,
        "stats": results.stats.iloc[order].reset_index(drop=True),
        "faults": results.faults_table(),
        "timing": results.timing.iloc[order].reset_index(drop=True),
    }


def csv_text(table: pd.DataFrame) -> str:
    # No cell can be taken for a formula: names can't start as one does, nor do arena's messages.
    figures = table.select_dtypes("float").columns
    rounded = table.assign(**{name: table[name].round(4) + 0.0 for name in figures})
    return rounded.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def write_tables(folder: Path, results: Results) -> None:
    for name, table in tables(results).items():
        write(folder / f"{name}.csv", csv_text(table))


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


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
