"""Join the roster's table with a grading run's marks. That gives the rows of grades.csv."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import pandas as pd

from arena.common.text import count
from arena.competition import uploads
from arena.competition.grading.class_to_grade import ClassToGrade
from arena.competition.grading.output import OutputFile
from arena.competition.roster.table import RosterRow
from arena.config.competitions import GRADES
from arena.report.csv_files import for_spreadsheet
from arena.report.marks_table import MarkRow
from arena.store.plan import HandIn

_FIGURES = ("points_per_deal", "mark", "mark_low", "mark_high")
_NO_MARK = {"withdrawn": "The entry is withdrawn.", "no entry": "Nothing was handed in."}
_LOST = "Its files are missing. File the hand-in again."
_NEWEST_UNUSABLE = "The newest hand-in has no program, so the one before it counts."
_NO_OWNER = "arena can't tell whose bot this is."


class Grade(NamedTuple):
    row: RosterRow
    result: MarkRow | None
    """The mark of the person's bot or their team's, unless they have none in the run."""

    @property
    def mark(self) -> float:
        return self.result.mark if self.result else math.nan


def list_grades(graded: ClassToGrade, marks: Iterable[MarkRow]) -> list[Grade]:
    results = {each.entry: each for each in marks}
    return [
        Grade(row, None if row.status == "withdrawn" else results.get(row.entrant.entry))
        for row in graded.rows
    ]


def build_table(graded: ClassToGrade, grades: list[Grade]) -> pd.DataFrame:
    table = pd.DataFrame([_build_row(graded, *each) for each in grades])
    return table.astype({"late": "boolean"} | dict.fromkeys(_FIGURES, "float64"))


def as_file(table: pd.DataFrame) -> OutputFile:
    late = int(table["late"].sum())
    caution = f"{GRADES} shows {count(late, 'hand-in')} as late. No mark is lowered for that."
    people = count(len(table), "person", "people")
    return OutputFile(for_spreadsheet(table), people, (caution,) * bool(late))


def _build_row(graded: ClassToGrade, row: RosterRow, result: MarkRow | None) -> dict[str, object]:
    status: str
    status, reason = (result.status, result.reason) if result else ("not graded", _LOST)
    if row.status in _NO_MARK:
        status, reason = row.status, _NO_MARK[row.status]
    elif row.status == "unmatched":
        doubt = f"This {row.note}." if row.note else _NO_OWNER
        status, reason = row.status, f"{doubt} {reason if row.counted else ''}".strip()
    if result and _is_newest_unusable(graded, row):
        reason = f"{reason} {_NEWEST_UNUSABLE}".strip()
    entry = graded.entries.get(row.entrant.entry)
    hand_in = entry.hand_in if entry else row.counted.hand_in if row.counted else HandIn()
    return {
        "name": row.person.name,
        "id": row.id,
        "email": row.person.email,
        "team": row.team,
        "status": status,
        "reason": reason,
        "submitted": hand_in.submitted,
        "late": _is_late(graded, row, hand_in),
        "hash": result.hash if result else "",
        **{column: getattr(result, column, math.nan) for column in _FIGURES},
    }


def _is_newest_unusable(graded: ClassToGrade, row: RosterRow) -> bool:
    newest = graded.roster.history(row.entrant)[-1]
    is_later = bool(row.counted and newest.order >= row.counted.order)
    return is_later and not (newest.accepted or newest.command)


def _is_late(graded: ClassToGrade, row: RosterRow, hand_in: HandIn) -> bool | None:
    """Tell whether the hand-in was late, as its course system says or else by the deadline.

    Return None if that is not known. Some downloads have no times, so `submitted` is only when
    arena filed them.
    """
    deadline = uploads.deadline_of(row.entrant, graded.request.config.terms)
    if hand_in.late is not None or not deadline:
        return hand_in.late
    is_timed = any(
        each.hand_in.submitted == hand_in.submitted
        and (each.source in ("site", "submit") or (each.order and not each.has_canvas_order))
        for each in graded.roster.history(row.entrant)
    )
    if not is_timed:
        return None
    submitted = datetime.fromisoformat(hand_in.submitted)
    return submitted.replace(tzinfo=submitted.tzinfo or deadline.tzinfo) > deadline
