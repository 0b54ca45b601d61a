"""Recognise each course system's gradebook export, and say what its import needs."""

import re
from typing import NamedTuple

from arena.common.errors import InputError
from arena.competition.class_lists.tables import Table

END_OF_LINE = "End-of-Line Indicator"
_NUMBER = r"\d{1,6}(?:[.,\s]\d{1,6}){0,3}"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,\s])\d\d0(?:(?!\1)[.,]\d+)?")
_CANVAS_COLUMN = re.compile(r"(.*) \(\d+\)()")
_CANVAS_IGNORES = re.compile(r"(Current|Final) (Score|Points|Grade)")
_BLACKBOARD_COLUMN = re.compile(rf"(.*?) ?\[\D*({_NUMBER})?[^[]*\] ?\|\d+")
_BRIGHTSPACE_COLUMN = re.compile(rf"(.*) Points Grade(?: <.*?(?:MaxPoints:({_NUMBER}).*)?>)?")


class Column(NamedTuple):
    """A column that can take marks."""

    position: int
    title: str
    """The heading without what the system adds to it."""
    maximum: float | None
    """The most points, if the export says."""


class Layout(NamedTuple):
    system: str
    columns: list[Column]
    before: dict[int, str]
    """The columns that the import needs before the marks: each one's position and heading."""
    after: dict[int, str] = {}
    decimal_sign: str = "."


def recognise(table: Table) -> Layout:
    if "canvas" in table.columns:
        return _canvas_layout(table)
    if "moodle" in table.columns:
        return _moodle_layout(table)
    ids = {role: table.columns[role] for role in ("student", "login") if role in table.columns}
    if (columns := _match_headings(table, _BLACKBOARD_COLUMN)) and "login" in ids:
        # Blackboard works out its totals itself, which are "up to" some points.
        own = [each for each in columns if ": up to " not in table.header[each.position]]
        return Layout("Blackboard", own, _as_they_are(table, [ids["login"]]))
    if (columns := _match_headings(table, _BRIGHTSPACE_COLUMN)) and ids:
        return Layout("Brightspace", columns, _as_they_are(table, [*ids.values()]))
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


def parse_number(cell: str, may_be_grouped: bool = True) -> float | None:
    """Read a number with either decimal sign. `1,000` is a thousand if it `may_be_grouped`."""
    text = cell.strip()
    if (grouped := _THOUSANDS.fullmatch(text)) and (may_be_grouped or not text[-3:].isdigit()):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else None


def _as_they_are(table: Table, positions: list[int]) -> dict[int, str]:
    return {position: table.header[position] for position in positions}


def _match_headings(table: Table, pattern: re.Pattern[str]) -> list[Column]:
    matches = (pattern.fullmatch(heading.strip()[:300]) for heading in table.header)
    return [Column(n, m[1], parse_number(m[2] or "")) for n, m in enumerate(matches) if m]


def _canvas_layout(table: Table) -> Layout:
    """Put the columns that identify a student in the order, and the spelling, that Canvas needs."""
    keys, roles = [heading.strip().casefold() for heading in table.header], table.columns
    wanted = {"name": "Student", "last": "LastName", "first": "FirstName", "canvas": "ID"}
    if "sis login id" in keys:
        wanted |= {"student": "SIS User ID", "login": "SIS Login ID"}
    if "section" not in keys or roles.get("name", roles.get("last")) in (None, roles["canvas"]):
        raise InputError(
            "Canvas needs the columns `Student`, `ID` and `Section`. Export its gradebook again, "
            "and keep those."
        )
    before = {roles[role]: heading for role, heading in wanted.items() if role in roles}
    # The row of `Points Possible` is the one that has numbers and no id.
    without_id = [row for row in table.other_rows if not row[roles["canvas"]].strip()]
    columns = []
    for column in _match_headings(table, _CANVAS_COLUMN):
        numbers = (parse_number(row[column.position]) for row in without_id)
        columns.append(column._replace(maximum=next(filter(None, numbers), None)))
    return Layout("Canvas", columns, before | {keys.index("section"): "Section"})


def _moodle_layout(table: Table) -> Layout:
    """Find the columns by their contents, since the headings are in the teacher's language.

    The last two headings with brackets are the times of the submission and of the grade. Before
    them, the grade is followed by its maximum, which is the same number in every row.
    """
    header, first, id = table.header, table.rows[0], table.columns["moodle"]
    times = [n for n, heading in enumerate(header) if re.search("[(（]", heading)][-2:]
    if not times:
        raise InputError(
            "this Moodle worksheet lacks `Last modified (grade)`, which Moodle needs. Download it "
            "again, and keep all its columns."
        )
    same = [n for n in range(id + 2, times[0]) if all(row[n] == first[n] for row in table.rows)]
    numbers = {n: number for n in same if (number := parse_number(first[n], may_be_grouped=False))}
    if not numbers or (grade := max(numbers) - 1) in table.columns.values():
        raise InputError(
            "this Moodle worksheet has no maximum grade. Set the assignment's grade type to "
            "`Point`, download the worksheet again, and keep all its columns."
        )
    exact = [n for n in times if f"({header[grade].casefold()})" in header[n].casefold()]
    return Layout(
        "Moodle",
        [Column(grade, header[grade], numbers[grade + 1])],
        _as_they_are(table, [id]),
        _as_they_are(table, exact or times),
        "," if re.search(r",\d+$", first[grade + 1]) else ".",
    )
