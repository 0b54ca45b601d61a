"""Gives a class marks without playing a game, and holds the exports that tests fill."""

import csv
import io
import math
from dataclasses import replace
from pathlib import Path

from helpers import write
from rosters import CUP

from arena.competition import sync
from arena.competition.grading import class_to_grade, grade_table
from arena.competition.grading.gradebook import Gradebook
from arena.config import loading
from arena.report.marks_table import MarkRow
from arena.runs.run_request import RecoveryHints

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Notes,Essay (400),Hearts bot (501),Current Score
,,,,,,,Manual Posting,
    Points Possible,,,,,,10.00,100.00,(read only)
"Alpha, Student",11,900001,salpha,Section 1,shy,7.00,,70.00
"Beta, Student",12,900002,sbeta,Section 1,,8.00,,80.00
"Delta, Student",14,900004,sdelta,Section 1,,9.00,55.00,90.00
"Student, Test",19,,0123456789abcdef0123456789abcdef01234567,Section 1,,,12.00,0.00
"""


def read_class():
    with sync.open_roster(CUP) as db:
        config = loading.load(CUP / "config.yaml", allow_empty=True)
        return class_to_grade.read(db, config, RecoveryHints("start again"))


def give_marks(marks):
    """Return the class, and its grades if the bots of these names had earned these marks."""
    graded = read_class()
    results = {
        key: MarkRow(bot.name, "graded", "", "0f", key, mark=marks.get(bot.name, math.nan))
        for key, bot in graded.entries.items()
    }
    return graded, grade_table.list_grades(graded, results.values())


def fill(export, marks, column=None, to="upload.csv", top=100):
    path = export if isinstance(export, Path) else write("export.csv", export)
    graded, grades = give_marks(marks)
    return Gradebook(path, column, Path(to), replace(graded, top_mark=top)).fill(grades)


def cells(filled):
    return list(csv.reader(io.StringIO(filled.content.decode())))
