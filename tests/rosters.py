"""Drives a competition's roster in this process, as the commands do, and reads the results."""

import zipfile
from pathlib import Path

import classes
import sample_bots
from helpers import RecordingProgress, write

from arena.competition.lms.importing import import_class
from arena.competition.roster import commands, table
from arena.config import loading

CUP = Path("cup")


def bot(mark):
    return f"{classes.PLAIN}# {mark}\n"


def run_import(source, **options):
    """Import a download, or a dict of its files. Return each entrant's outcome and the warnings."""
    if isinstance(source, dict):
        source = write("download.zip", sample_bots.zipped(source))
    progress = RecordingProgress()
    imported = import_class(Path(source), CUP, False, progress, **options)
    return {row.name: row.outcome for row in imported.rows}, " ".join(progress.warnings)


def add_list(source, add_doubtful=False):
    """Add the class list in a file, or in this text."""
    path = source if isinstance(source, Path) else write("list.csv", source)
    listed = commands.read_list(path, RecordingProgress())
    return change(commands.add, listed, add_doubtful, RecordingProgress())


def change(command, *arguments):
    with commands.editing(CUP) as roster:
        return command(roster, *arguments)


def people():
    """Return the rows of `arena roster`, by name."""
    header, *rows = change(lambda roster: table.people_csv(table.list_rows(roster)))
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def statuses():
    return {name: row["status"] for name, row in people().items()}


def history(name):
    header, *rows = change(table.history_csv)
    return [dict(zip(header, row, strict=True)) for row in rows if row[0] == name]


def entries():
    bots = loading.load(CUP / "config.yaml", allow_empty=True).line_up.bots
    return {each.name: each for each in bots if each.name != "example"}


def playing():
    """Return the mark of each bot that a run would play, by name."""
    return {name: _mark(each.source) for name, each in entries().items()}


def _mark(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            text = archive.read(next(n for n in archive.namelist() if n.endswith(".py"))).decode()
    else:
        text = (path / "bot.py" if path.is_dir() else path).read_text(encoding="utf-8")
    return text.rpartition("# ")[2].strip()
