"""Recognise each course system's gradebook export, and say what its import needs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from arena.common.errors import InputError
from arena.competition.class_lists.tables import Table

_NUMBER = r"\d{1,6}(?:[.,]\d{1,6})?"
_CANVAS_COLUMN = re.compile(r"(.*) \(\d+\)")
_CANVAS_IGNORES = re.compile(r"(Current|Final) (Score|Points|Grade)")
_BLACKBOARD_COLUMN = re.compile(rf"(.*?) ?\[\D*({_NUMBER})?[^[]*\] ?\|\d+")
_BRIGHTSPACE_COLUMN = re.compile(rf"(.*) Points Grade(?: <.*?(?:MaxPoints:({_NUMBER}).*)?>)?")
END_OF_LINE = "End-of-Line Indicator"


class Column(NamedTuple):
    """A column that can take marks."""

    position: int
    title: str
    """The heading without what the system adds to it."""
    maximum: str
    """The most points, as the export writes them, or "" if it does not say."""


class Layout(NamedTuple):
    system: str
    columns: list[Column]
    kept: list[int]
    """The indices of the other columns that the import needs."""


def recognise(table: Table) -> Layout:
    login, student = (table.columns.get(role) for role in ("login", "student"))
    if "canvas" in table.columns and "Section" in table.header:
        section = table.header.index("Section")
        return Layout("Canvas", list(_canvas_columns(table)), [*range(section + 1)])
    if "moodle" in table.columns:
        return _moodle_layout(table)
    if (columns := _match_headings(table, _BLACKBOARD_COLUMN)) and login is not None:
        # Blackboard works out its totals itself, which are "up to" some points.
        own = [each for each in columns if ": up to " not in table.header[each.position]]
        return Layout("Blackboard", own, [login])
    ids = sorted(each for each in (student, login) if each is not None)
    if (columns := _match_headings(table, _BRIGHTSPACE_COLUMN)) and ids:
        return Layout("Brightspace", columns, ids)
    raise InputError(
        "it is not Canvas's gradebook, Moodle's grading worksheet, or the grades of Blackboard or "
        "Brightspace with their user names. Export one of those with the assignment's column, and "
        "keep its headings. In Moodle, that is the assignment's `Download grading worksheet`."
    )


def require_importable(layout: Layout, column: Column) -> None:
    if layout.system == "Canvas" and (words := _CANVAS_IGNORES.search(column.title)):
        raise InputError(
            f"Canvas imports no column whose title has `{words[0]}`. Rename the assignment in "
            "Canvas, and export again."
        )


def _match_headings(table: Table, pattern: re.Pattern[str]) -> list[Column]:
    matches = (pattern.fullmatch(heading.strip()[:300]) for heading in table.header)
    return [Column(n, match[1], match[2] or "") for n, match in enumerate(matches) if match]


def _canvas_columns(table: Table) -> Iterator[Column]:
    # The row of `Points Possible` is the one that has numbers and no id.
    without_id = [row for row in table.other_rows if not row[table.columns["canvas"]].strip()]
    for index, heading in enumerate(table.header):
        if match := _CANVAS_COLUMN.fullmatch(heading.strip()):
            numbers = (row[index] for row in without_id if re.fullmatch(_NUMBER, row[index]))
            yield Column(index, match[1], next(numbers, ""))


def _moodle_layout(table: Table) -> Layout:
    """Find the columns by their contents, since the headings are in the teacher's language.

    The grade stands before the maximum grade, which is the same number in every row. The time of
    its last change has the grade's heading in brackets, or else is the last with brackets.
    """
    first, later = table.rows[0], range(table.columns["moodle"] + 2, len(table.header))
    same = [n for n in later if all(row[n] == first[n] for row in table.rows)]
    maximum = max((n for n in same if re.fullmatch(_NUMBER, first[n])), default=None)
    if maximum is None or maximum - 1 in table.columns.values():
        raise InputError(
            "this Moodle worksheet has no maximum grade. Set the assignment's grade type to "
            "`Point`, download the worksheet again, and keep all its columns."
        )
    title = table.header[maximum - 1]
    bracketed = [
        n for n, each in enumerate(table.header) if n > maximum and re.search("[(（]", each)
    ]
    exact = [n for n in bracketed if f"({title.casefold()})" in table.header[n].casefold()]
    if not bracketed:
        raise InputError(
            "this Moodle worksheet lacks `Last modified (grade)`, which Moodle needs. Download it "
            "again, and keep all its columns."
        )
    column = Column(maximum - 1, title, first[maximum])
    return Layout("Moodle", [column], [table.columns["moodle"], *(exact or bracketed)])
