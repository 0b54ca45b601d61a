"""Fill one column of a teacher's gradebook export, so that the course system can import it.

Only the rows that get a mark are written, since an empty cell may erase a grade on import.
"""

import csv
import io
import math
import re
from collections import Counter, defaultdict
from pathlib import Path

from arena.common.errors import InputError
from arena.common.text import count, escape_formula, join_words, one_line
from arena.competition import class_lists
from arena.competition.class_lists.tables import Rows
from arena.competition.grading import gradebook_formats
from arena.competition.grading.class_to_grade import ClassToGrade
from arena.competition.grading.grade_table import Grade
from arena.competition.grading.gradebook_formats import END_OF_LINE, Column, Layout, parse_number
from arena.competition.grading.output import OutputFile
from arena.competition.roster import identity, matching
from arena.competition.roster.identity import Identity
from arena.competition.roster.questions import describe
from arena.competition.roster.table import RosterRow
from arena.entries.entry import name_key

PERCENT = 100
"""If this is the highest mark, the marks are percentages, and are scaled to the column."""
_MAX_LISTED_COLUMNS = 20
_CAUTIONS = {
    "missing": "These have a mark but match no row of your export, so {file} lacks them: {names}. "
    "Enter them by hand, or correct the roster and grade again.",
    "unknown": "These rows of your export match no hand-in, so {file} leaves them out: {names}.",
    "unmarked": "These have no mark, so {file} leaves them out: {names}.",
    "repeated": "The roster takes these rows for one person, so each gets that mark: {names}.",
    "other assignment": "Check that this worksheet is of the right assignment. The hand-ins of "
    "these were downloaded from another: {names}.",
    "replaced": "Importing {file} replaces the grades that these have now: {names}.",
}


class Gradebook:
    """An export that is checked and matched to the roster, before any game is played."""

    def __init__(self, export: Path, title: str | None, target: Path, graded: ClassToGrade) -> None:
        self.target, self._top_mark, self._roster = target, graded.top_mark, graded.roster
        listed = class_lists.read(export, "gradebook")
        try:
            if not listed.table:
                raise InputError("it is no table. Give the course system's own export.")
            self._people, self._table = identity.tidy(listed.people), listed.table
            self._layout = gradebook_formats.recognise(self._table)
            self._column = _choose_column(self._table.header, self._layout, title)
            gradebook_formats.require_importable(self._layout, self._column)
            self._matches = matching.match([row.person for row in graded.rows], self._people)
            self._found = self._find_certain_rows(graded.rows)
        except InputError as error:
            raise InputError(f"{export} can't be used as a gradebook: {error}") from None
        maximum = self._column.maximum
        if maximum and self._top_mark != PERCENT and self._top_mark > maximum:
            raise InputError(
                f"`{self._column.title}` is out of {maximum:g}, and the highest mark is "
                f"{self._top_mark:g}. Under `marks` in the config, make the highest {maximum:g}, "
                f"or {PERCENT} to have the marks scaled."
            )
        self._factor = maximum / PERCENT if maximum and self._top_mark == PERCENT else 1
        suffixes = [".csv", ".txt", *[".xls"] * (self._layout.system == "Blackboard")]
        if target.suffix.lower() not in suffixes:
            raise InputError(
                f"{self._layout.system} imports a CSV file. Give --to a name that ends in .csv."
            )

    def _find_certain_rows(self, rows: list[RosterRow]) -> list[RosterRow | None]:
        """Return the roster's row for each of the export's, or None where there is any doubt."""
        by_person, found = {row.person.id: row for row in rows}, list[RosterRow | None]()
        for match in self._matches:
            row = by_person[match.person.id] if match.person and not match.doubts else None
            found.append(None if row and match.by_name and row.status == "unmatched" else row)
        if not any(row and row.counted for row in found):
            listed = join_words([person.name for person in self._people])
            handed_in = join_words([row.person.name for row in rows if row.counted])
            raise InputError(
                f"nobody in it matches a hand-in. It has {listed}, and the hand-ins are from "
                f"{handed_in}. Export the same class, with its names. For a group's hand-in, first "
                "make its members a team on the roster."
            )
        return found

    def fill(self, grades: list[Grade]) -> OutputFile:
        marks = {each.row.person.id: each.mark for each in grades}
        uses = Counter(row.person.id for row in self._found if row)
        rows, by_name, named = [], 0, defaultdict[str, list[str]](list)
        for person, cells, match, row in zip(
            self._people, self._table.rows, self._matches, self._found, strict=True
        ):
            if not row:
                others = " or ".join(each.name for each in (match.person, *match.doubts) if each)
                named["unknown"].append(
                    f"{describe(person)} (perhaps {others})" if others else person.name
                )
            elif math.isnan(marks[row.person.id]):
                named["unmarked"].append(person.name)
            else:
                mark = round(marks[row.person.id] * self._factor, 2)
                rows.append(self._build_row(cells, mark))
                by_name += match.by_name
                before = cells[self._column.position].strip()
                if before.upper() == "EX" or parse_number(before) not in (None, mark):
                    named["replaced"].append(f"{person.name} ({before})")
                named["repeated"] += [describe(person)] * (uses[row.person.id] > 1)
                named["other assignment"] += [person.name] * self._is_other_assignment(person, row)
        named["missing"] = [
            g.row.person.name
            for g in grades
            if not math.isnan(g.mark) and not uses[g.row.person.id]
        ]
        cautions = [
            text.format(file=self.target.name, names="; ".join(named[kind]))
            for kind, text in _CAUTIONS.items()
            if named[kind]
        ]
        description = self._describe(len(rows), by_name)
        return OutputFile(self._encode(rows), description, (*cautions, *self._check_scale()))

    def _is_other_assignment(self, person: Identity, row: RosterRow) -> bool:
        """Tell whether a row's Moodle id, which is for one assignment, is not its hand-in's."""
        imported = self._roster.last_import(row.entrant)
        sender = imported.sender if imported and imported.sender in row.person.ids else ""
        return identity.kind_of(sender) == "moodle" and bool(
            identity.conflicts([sender], person.ids)
        )

    def _check_scale(self) -> list[str]:
        title, maximum = one_line(self._column.title), self._column.maximum
        if maximum and self._top_mark in (PERCENT, maximum):
            return []
        known = f"is out of {maximum:g}" if maximum else "has no maximum in your export"
        return [f"Check the scale: the marks are out of {self._top_mark:g}, and `{title}` {known}."]

    def _build_row(self, cells: list[str], mark: float) -> list[str]:
        layout = self._layout
        # A program that took the ids for numbers may have added `.0`.
        ids = [re.sub(r"\A(\d+)\.0\Z", r"\1", cells[n]) for n in layout.before]
        if layout.system == "Canvas":
            # Canvas goes by its own id, so the names that students chose are safe to escape.
            ids = [*map(escape_formula, ids)]
        written = f"{mark:.2f}".replace(".", layout.decimal_sign)
        return [*ids, written, *(cells[n] for n in layout.after)]

    def _encode(self, rows: Rows) -> bytes:
        layout, heading = self._layout, self._table.header[self._column.position]
        rows = [[*layout.before.values(), heading, *layout.after.values()], *rows]
        if layout.system == "Brightspace":
            rows = [[*row, "#" if n else END_OF_LINE] for n, row in enumerate(rows)]
        # Blackboard's own .xls is text with tabs, in UTF-16.
        is_xls = self.target.suffix.lower() == ".xls"
        text, separator = io.StringIO(), "\t" if is_xls else ","
        if layout.system == "Blackboard":
            csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
        else:
            csv.writer(text).writerows(rows)
        return text.getvalue().encode("utf-16" if is_xls else "utf-8")

    def _describe(self, marks: int, by_name: int) -> str:
        parts = [f'{count(marks, "mark")} for {self._layout.system}, in "{self._column.title}"']
        if self._factor != 1:
            parts.append(f"scaled to a maximum of {self._column.maximum:g}")
        if by_name:
            parts.append(f"{by_name:,} matched by name, for lack of a common id")
        return one_line("; ".join(parts), 400)


def _choose_column(header: list[str], layout: Layout, title: str | None) -> Column:
    """Return the column with this heading or else this title, or the only one that takes marks."""
    wanted, columns = name_key(title or ""), layout.columns
    if not columns:
        raise InputError(
            f"it has no assignment's column. Make one in {layout.system}, and export again."
        )
    # A worksheet belongs to one assignment, and does not have its title.
    if layout.system == "Moodle" and wanted not in map(name_key, header):
        return columns[0]
    found = [each for each in columns if name_key(header[each.position]) == wanted]
    found = found or [each for each in columns if not wanted or name_key(each.title) == wanted]
    if len(found) == 1:
        return found[0]
    headings = [f"`{one_line(header[each.position], 80)}`" for each in found or columns]
    problem = (
        "several columns could take the marks"
        if found
        else f"no column of marks is called `{one_line(title or '', 80)}`"
    )
    raise InputError(
        f"{problem}. As the column, name one of {join_words(headings, _MAX_LISTED_COLUMNS)}."
    )
