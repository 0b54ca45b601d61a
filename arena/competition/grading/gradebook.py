"""Fill one column of a teacher's gradebook export, so that the course system can import it.

Only the rows that get a mark are written, since an empty cell may erase a grade on import.
"""

import csv
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from arena.common.errors import InputError
from arena.common.text import count, escape_formula, join_words, one_line
from arena.competition import class_lists
from arena.competition.class_lists.tables import Rows
from arena.competition.grading import gradebook_formats
from arena.competition.grading.grade_table import Grade
from arena.competition.grading.gradebook_formats import END_OF_LINE, Column, Layout
from arena.competition.roster import identity, matching
from arena.entries.entry import name_key

PERCENT = 100
"""If this is the highest mark, the marks are percentages, and are scaled to the column."""
_MAX_LISTED_COLUMNS = 20


class Filled(NamedTuple):
    content: bytes
    description: str
    cautions: list[str]


class Gradebook:
    """An export that has been checked, before any game is played."""

    def __init__(self, export: Path, title: str | None, target: Path, top_mark: float) -> None:
        self._export, self.target = export, target
        listed = class_lists.read(export, "gradebook")
        try:
            if not listed.table:
                raise InputError("it is no table. Give the course system's own export.")
            self._people, self._table = identity.tidy(listed.people), listed.table
            self._layout = gradebook_formats.recognise(self._table)
            self._column = _choose_column(self._table.header, self._layout, title)
            gradebook_formats.require_importable(self._layout, self._column)
        except InputError as error:
            raise InputError(f"{export} can't be used as a gradebook: {error}") from None
        self._maximum = _parse_number(self._column.maximum) or top_mark
        self._top_mark = top_mark
        if top_mark != PERCENT and top_mark > self._maximum:
            raise InputError(
                f"`{self._column.title}` is out of {self._maximum:g}, and the highest mark is "
                f"{top_mark:g}. Under `marks` in the config, make the highest {self._maximum:g}, "
                f"or {PERCENT} to have the marks scaled."
            )
        suffixes = [".csv", ".txt", *[".xls"] * (self._layout.system == "Blackboard")]
        if target.suffix.lower() not in suffixes:
            raise InputError(
                f"{self._layout.system} imports a CSV file. Give --to a name that ends in .csv."
            )

    def fill(self, grades: list[Grade]) -> Filled:
        by_person = {each.row.person.id: each for each in grades}
        matches = matching.match([each.row.person for each in grades], self._people)
        rows, used = [], set()
        by_name, replaced, unknown, unmarked = 0, [], [], []
        for person, cells, match in zip(self._people, self._table.rows, matches, strict=True):
            grade = by_person[match.person.id] if match.person else None
            if not grade or match.doubts or (match.by_name and grade.row.status == "unmatched"):
                others = [each.name for each in (match.person, *match.doubts) if each]
                unknown.append(person.name + f" (perhaps {' or '.join(others)})" * bool(others))
            elif math.isnan(grade.mark):
                unmarked.append(person.name)
            else:
                mark, before = self._scale(grade.mark), cells[self._column.position].strip()
                rows.append(self._keep_columns(cells, self._format(mark)))
                used.add(grade.row.person.id)
                by_name += match.by_name
                if before.upper() == "EX" or _parse_number(before) not in (None, mark):
                    replaced.append(f"{person.name} ({before})")
        missing = [g.row.person.name for g in grades if g.mark >= 0 and g.row.person.id not in used]
        if not rows:
            raise InputError(
                f"Nobody in {self._export} matches a graded hand-in, so {self.target} is not "
                f"written. It has {join_words([each.name for each in self._people])}, and the "
                f"marks are for {join_words(missing) or 'nobody'}. Check that both are of the "
                "same class. For a group's hand-in, first make its members a team "
                "with `arena roster`."
            )
        cautions = self._word_cautions(missing, unknown, unmarked, replaced)
        return Filled(self._encode(rows), self._describe(len(rows), by_name), [*cautions])

    def _scale(self, mark: float) -> float:
        return round(mark * self._maximum / PERCENT, 2) if self._top_mark == PERCENT else mark

    def _format(self, mark: float) -> str:
        """Write a mark. Only Moodle wants the decimal sign of the teacher's language."""
        has_comma = self._layout.system == "Moodle" and "," in self._column.maximum
        return f"{mark:.2f}".replace(".", "," if has_comma else ".")

    def _keep_columns(self, cells: list[str], filled: str) -> list[str]:
        is_canvas, position = self._layout.system == "Canvas", self._column.position
        # Canvas goes by the ids, so the names that students chose are safe to escape.
        kept = {n: escape_formula(cells[n]) if is_canvas else cells[n] for n in self._layout.kept}
        return [cell for _, cell in sorted((kept | {position: filled}).items())]

    def _encode(self, rows: Rows) -> bytes:
        system, header = self._layout.system, self._table.header
        rows = [self._keep_columns(header, header[self._column.position]), *rows]
        if system == "Brightspace":
            rows = [[*row, "#" if n else END_OF_LINE] for n, row in enumerate(rows)]
        # Blackboard's own .xls is text with tabs, in UTF-16.
        is_xls = self.target.suffix.lower() == ".xls"
        text, separator = io.StringIO(), "\t" if is_xls else ","
        if system == "Blackboard":
            csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
        else:
            csv.writer(text).writerows(rows)
        return text.getvalue().encode("utf-16" if is_xls else "utf-8")

    def _describe(self, marks: int, by_name: int) -> str:
        parts = [f"{count(marks, 'mark')} for {self._layout.system}, in `{self._column.title}`"]
        if self._maximum != self._top_mark:
            how = "scaled" if self._top_mark == PERCENT else "not scaled"
            parts.append(f"{how} to a maximum of {self._maximum:g}")
        if by_name:
            parts.append(f"{by_name:,} matched by name, for lack of a common id")
        return one_line("; ".join(parts), 400)

    def _word_cautions(
        self, missing: list[str], unknown: list[str], unmarked: list[str], replaced: list[str]
    ) -> Iterator[str]:
        file = self.target.name
        fix = "Enter these by hand, or correct the roster with `arena roster` and grade again."
        for names, text, advice in (
            (
                missing,
                f"These have a mark but match no row of your export, so {file} lacks them",
                fix,
            ),
            (unknown, f"These rows of your export match no hand-in, so {file} leaves them out", ""),
            (unmarked, f"These have no mark, so {file} leaves them out", ""),
            (replaced, f"Importing {file} replaces the grades that these have now", ""),
        ):
            if names:
                yield f"{text}: {'; '.join(names)}. {advice}".strip()


def _choose_column(header: list[str], layout: Layout, title: str | None) -> Column:
    """Return the column with this heading or else this title, or the only one that takes marks."""
    wanted, columns = name_key(title or ""), layout.columns
    if not columns:
        raise InputError(
            f"it has no assignment's column. Make one in {layout.system}, and export again."
        )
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


def _parse_number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
