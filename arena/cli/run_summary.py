"""Print the results of a run."""

import shutil
import sys
from collections import Counter

from arena.cli import live_table
from arena.cli.terminal import echo, echo_paragraph, echo_table
from arena.common.text import count, one_line
from arena.report import feedback
from arena.runs.results import Run, Table
from arena.store.text_limits import FORFEIT_LOGS

_MAX_FORFEITERS = 10


def show_results(run: Run) -> None:
    for part in run.overview():
        if isinstance(part, Table):
            _show_table(part)
        else:
            echo(part)
    _show_faults(run)
    for name, reason in run.skipped.items():
        echo(f"Left out: {name}: {_shorten(reason)}")
    for name, reason in run.rejected.items():
        echo(f"The new version of {name} is left out, and the old one stands: {_shorten(reason)}")
    if (feedback_folder := run.folder / feedback.FOLDER).is_dir():
        echo(f"Feedback for each entrant: {feedback_folder}")
    if len(run.entrants) and run.entrants["source"].any():
        echo(f"Grades: {run.folder / 'entrants.csv'}")
    echo(f"Report: {run.folder / 'report.html'}")
    echo()
    for caution in run.cautions:
        echo_paragraph(f"Note: {caution}")
    echo_paragraph(run.summary)


def _show_table(part: Table) -> None:
    lines = part.lines
    if part.file and sys.stdout.isatty():
        width = shutil.get_terminal_size().columns
        lines = live_table.fit_to_width(lines[: live_table.MAX_ROWS + 1], width)
    echo_table(lines[0], lines[1:], part.text_columns)
    for note in part.notes:
        echo(note)
    if lines != part.lines:
        echo(f"The whole table: {part.file}")
    echo()


def _shorten(message: str) -> str:
    lines = message.splitlines()
    text = " ".join(lines) if len(lines) < 3 else f"{lines[0]} ... {lines[-1].strip()}"
    return one_line(text, 300)


def _show_faults(run: Run) -> None:
    forfeits = Counter(run.faults["bot"])
    first_faults = run.faults.drop_duplicates("bot").to_dict("records")
    for fault in first_faults[:_MAX_FORFEITERS]:
        games = count(forfeits[fault["bot"]], "game")
        echo(f"{fault['bot']} forfeited {games}. The first was game {fault['game']}:")
        echo(f"  {fault['kind']}: {_shorten(fault['message'])}")
        echo(f"  log: {run.folder / fault['log']}")
        if forfeits[fault["bot"]] > FORFEIT_LOGS:
            echo(f"  Only its first {FORFEIT_LOGS} forfeits have a log.")
    if first_faults:
        echo(f"All forfeits: {run.folder / 'faults.csv'}")
