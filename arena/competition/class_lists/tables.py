"""Read the people in a table, by its headings or, where those are unknown, by its shape."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from arena.common.errors import InputError
from arena.common.text import join_words, one_line, unescape_cell
from arena.competition.class_lists.headings import Role, role_of
from arena.competition.roster.identity import Identity, make_ids
from arena.store.competition_records import NameQuality

EMAIL = re.compile(r"[\w.+'%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
SUMMARY = re.compile(
    r"(?i)(totals?|sum|summe|gesamt|anzahl|count|average|mean|moyenne|promedio)( ?:.*| \d+)?"
    r"|\d+ (students|people|participants)"
)
SECTION = re.compile(r"(?i)section \w{1,3}")
Rows = list[list[str]]
_Columns = dict[str, int]
"""The index of the column for each `Role`, and for `moodle`."""

_MAX_TITLE_ROWS = 10
_MOODLE_PARTICIPANT = re.compile(r"[^\W\d][^\d]{2,29}?\s?(\d{1,20})")
_BLACKBOARD_GRADE = re.compile(r".*\] ?\|\d+")
_NOTHING = re.compile(r"(?i)[-–?.]+|n/?a|none|no|no team|solo|alone|tbd|keine?s?|aucune?|ninguno")
_NAME_ROLES = ("name", "first", "last")
_MEANINGS = {
    "name": "name",
    "first": "first name",
    "infix": "the part before the last name",
    "last": "last name",
    "second last": "second last name",
    "email": "email",
    "student": "student number",
    "login": "login",
    "canvas": "Canvas id",
    "moodle": "Moodle id",
    "github": "GitHub login",
    "team": "team",
    "ids": "ids",
}
_STAFF = ("instructor", "teacher", "ta", "reader", "grader", "observer")
# Canvas's Student View has a login of 40 hexadecimal digits. Blackboard's preview says what it is.
_TEST_LOGIN = re.compile(r"[0-9a-f]{40}|.*_previewuser")


class Table(NamedTuple):
    """A table's cells as the file has them."""

    header: list[str]
    columns: _Columns
    rows: Rows
    """The row of each of the list's people."""
    other_rows: Rows


class ClassList(NamedTuple):
    people: list[Identity]
    columns: list[str]
    """What was taken from where, each as a phrase."""
    skipped: list[str]
    """The start of each line that is nobody's."""
    table: Table | None = None


def clean(rows: Rows) -> Rows:
    return [[" ".join(unescape_cell(cell).split()) for cell in row] for row in rows]


def rate_split(rows: Rows) -> tuple[int, int]:
    """Rate one way of splitting a file into cells: by its known headings, then by its columns."""
    known = max((len(_by_headings(row)) for row in rows[:_MAX_TITLE_ROWS]), default=0)
    return known, min((sum(map(bool, row)) for row in rows[-3:] if any(row)), default=0)


def is_table(rows: Rows) -> bool:
    """Tell whether these rows have columns, and are not just a name on each line."""
    rows = [row for row in rows if any(row)]
    if (header := _find_header(rows)) is not None and sum(map(bool, rows[header])) > 1:
        return True
    columns = _columns_of(rows[1:])
    has_email = any(_is_mostly(EMAIL, column) for column in columns)
    return len(rows) > 1 and len(columns) > 2 and (has_email or all(map(all, columns[:3])))


def read(raw: Rows) -> ClassList:
    """Read rows that have not been cleaned."""
    raw = [row for row in raw if any(map(str.strip, row))]
    width = max(map(len, raw))
    raw = [row + [""] * (width - len(row)) for row in raw]
    rows = clean(raw)
    start = _find_header(rows)
    if start is None:
        # A first row with an address in it is somebody's, and the table then has no headings.
        start = -1 if any(map(EMAIL.fullmatch, rows[0])) else 0
    header, body = rows[start] if start >= 0 else [""] * width, rows[start + 1 :]
    columns = _find_columns(header, body)
    people, skipped = [], [_describe(row) for row in rows[: max(start, 0)]]
    is_canvas = "canvas" in columns
    table = Table(raw[start] if start >= 0 else header, columns, [], [])
    for row, raw_row in zip(body, raw[start + 1 :], strict=True):
        cells = {role: row[index] for role, index in columns.items()}
        cells |= {r: "" for r in cells if r not in _NAME_ROLES and _NOTHING.fullmatch(cells[r])}
        if row == header or _is_nobody(cells) or _is_subtotal(row, cells):
            skipped.append(_describe(row))
            table.other_rows.append(raw_row)
        elif _is_shifted(row, header, cells):
            raise InputError(
                f"the row `{_describe(row)}` has more cells than the headings. If a name in it has "
                "a comma, put quotes round that name."
            )
        else:
            people.append(_identify(cells, is_canvas, _describe(row)))
            table.rows.append(raw_row)
    phrases = [
        f"{_MEANINGS[role]} from "
        + (f"`{one_line(header[n], 30)}`" if header[n] else f"column {n + 1}")
        for role, n in sorted(columns.items(), key=lambda item: item[1])
        if role in _MEANINGS
    ]
    return ClassList(people, phrases, skipped, table)


def _find_header(rows: Rows) -> int | None:
    """Return the index of the first row of headings. A title may stand above it."""
    top = [*itertools.takewhile(lambda r: not any(map(EMAIL.fullmatch, r)), rows[:_MAX_TITLE_ROWS])]
    known = [_by_headings(row) for row in top]
    if max(map(len, known), default=0) > 1:
        return known.index(max(known, key=len))
    # One known word proves little. It may be a name that others have too.
    for index, roles in enumerate(known):
        for column, *_ in roles.values():
            word, later = top[index][column], rows[index + 1 :]
            if not (word.endswith(":") or any(row[column : column + 1] == [word] for row in later)):
                return index
    return None


def _by_headings(header: list[str]) -> dict[Role, list[int]]:
    found: dict[Role, list[int]] = {}
    for index, heading in enumerate(header):
        if role := role_of(heading):
            found.setdefault(role, []).append(index)
    return found


def _find_columns(header: list[str], body: Rows) -> _Columns:
    named, values = _by_headings(header), _columns_of(body, keep_empty=True)
    columns: _Columns = {role: indices[0] for role, indices in named.items()}
    if "ids" in columns:
        # This is arena's own table. Its `id` repeats one of `all_ids`.
        columns.pop("student", None)
    keys = [cell.casefold() for cell in header]
    starts_as_canvas = keys[:2] == ["student", "id"] or keys[:3] == ["lastname", "firstname", "id"]
    if "id" in keys and ("sis login id" in keys or (starts_as_canvas and "section" in keys)):
        columns["canvas"] = keys.index("id")
        columns.pop("student", None)
        if "sis user id" in keys:
            columns["student"] = keys.index("sis user id")
    if "email" not in columns:
        emails = [n for n, column in enumerate(values) if _is_mostly(EMAIL, column)]
        if len(emails) == 1:
            columns["email"] = emails[0]
    for index in (n for n in range(len(values)) if _has_moodle_ids(header[n], values, n)):
        columns = {role: n for role, n in columns.items() if n != index} | {"moodle": index}
        # The name follows the id. Under anonymous marking there are neither names nor addresses.
        has_names = "email" in columns and columns["email"] != index + 1 < len(values)
        return {"name": index + 1} | columns if has_names else columns
    if len(named.get("name", ())) > 1 and not {"first", "last"} <= named.keys():
        both = " and ".join(f"`{header[n]}`" for n in named["name"][:2])
        raise InputError(f"both {both} may hold the names. Rename or delete one of those columns.")
    if not columns.keys() & {*_NAME_ROLES}:
        columns |= _find_names_by_shape(header, values, columns)
    elif "name" in columns and len(parts := columns.keys() & {"first", "last"}) == 1:
        is_part = " " not in header[columns["name"]]
        columns |= {({"first", "last"} - parts).pop(): columns.pop("name")} if is_part else {}
    if {"first", "last"} <= columns.keys():
        columns.pop("name", None)
    return columns


def _has_moodle_ids(heading: str, values: Rows, index: int) -> bool:
    """Tell whether a column is the one of Moodle's grading worksheet with `Participant 702`."""
    ids = [cell for cell in values[index] if _MOODLE_PARTICIPANT.fullmatch(cell)]
    words = {cell.rstrip("0123456789 ") for cell in ids}
    if len(words) != 1 or len({*ids}) < len(ids) or 2 * len(ids) <= len(values[index]):
        return False
    if role_of(heading) not in (None, "student") or len(values) < 2:
        return False
    # In an unknown language, go by its place: the first of many columns, and before the names.
    is_first = index == 0 and len(values) > 4 and not _is_mostly(EMAIL, values[1])
    role = role_of(words.pop())
    return (role == "name" and bool(heading)) or (is_first and not role)


def _find_names_by_shape(header: list[str], values: Rows, known: _Columns) -> _Columns:
    """Find the names in a table whose headings are in an unknown language, or missing."""
    if "canvas" in known:
        return {"name": 0}
    if any(map(_BLACKBOARD_GRADE.fullmatch, header)) and len(values) > 3:
        return {"last": 0, "first": 1, "login": 2, "student": 3}
    has_id_headings = bool(known.keys() & {"student", "login"})
    if len(values) > 3 and all(cell == "#" for cell in values[-1]) and not has_id_headings:
        ids = [n for n, column in enumerate(values[:2]) if all(cell[:1] in "#" for cell in column)]
        kinds = ["student", "login"] if len(ids) == 2 else ["login"] * len(ids)
        return dict(zip([*kinds, "last", "first"], range(4), strict=False)) | known
    words = [n for n, column in enumerate(values) if n not in known.values() and _is_words(column)]
    before_email = [n for n in words if n < known.get("email", -1)]
    if before_email == [0, 1] and not _has_spaces(values[0]):
        return {"first": 0, "last": 1}
    if len(before_email) == 1 or (len(words) == 1 and known):
        return {"name": (before_email or words)[0]}
    if not words and known.keys() & {"team", "email", "login", "github"}:
        return {}
    shown = join_words([f"`{one_line(cell, 30)}`" for cell in header if cell] or ["its columns"])
    raise InputError(
        f"arena can't tell which of {shown} has the names. Make the first row `name`, `email`, "
        "`id` and `team`, or `first name` and `last name`, over the columns that have those."
    )


def _columns_of(rows: Rows, keep_empty: bool = False) -> Rows:
    width = max(map(len, rows), default=0)
    columns = ([row[n] if n < len(row) else "" for row in rows] for n in range(width))
    return [column for column in columns if keep_empty or any(column)]


def _is_mostly(pattern: re.Pattern[str], column: list[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in column) > len(column)


def _is_words(column: list[str]) -> bool:
    """Tell whether a column could hold names: nearly every cell has letters and no address."""
    named = sum(bool(re.match(r"[^\W\d]", cell)) and "@" not in cell for cell in column)
    return named > 0.9 * len(column)


def _has_spaces(column: list[str]) -> bool:
    return 2 * sum(" " in cell for cell in column) > len(column)


def _is_nobody(cells: dict[str, str]) -> bool:
    """Tell whether a row is a course system's own, a test student's or a member of staff's."""
    if "canvas" in cells and (not cells["canvas"] or cells.get("name") == "Student, Test"):
        return True
    if cells.get("name") == "Points Possible":
        return True
    is_staff = cells.get("role", "").casefold() in _STAFF
    return is_staff or bool(_TEST_LOGIN.fullmatch(cells.get("login", "").casefold()))


def _is_subtotal(row: list[str], cells: dict[str, str]) -> bool:
    """Tell whether a row is a total, an average or the heading of a section."""
    has_id = any(cells.get(role) for role in ("canvas", "login")) or any(map(EMAIL.search, row))
    has_id = has_id or len(cells.get("student", "")) > 3
    filled = [cell for cell in row if cell]
    if len(filled) == 1 < len(cells) and SECTION.fullmatch(filled[0]):
        return True
    # Sum and Mean are names too, so a row that has both parts of a name is a person's.
    is_named = bool(cells.get("first") and cells.get("last")) and not filled[0].isdigit()
    is_named = is_named and not filled[1].replace(".", "").isdigit()
    return not (has_id or is_named) and any(map(SUMMARY.fullmatch, filled[:2]))


def _is_shifted(row: list[str], header: list[str], cells: dict[str, str]) -> bool:
    """Tell whether a row runs past the headings, with a word in place of an address or id."""
    last = max((n for n, heading in enumerate(header) if heading), default=len(row))
    due = (cells.get(role, "") for role in ("email", "student"))
    return any(row[last + 1 :]) and any(cell and not re.search(r"[@\d]", cell) for cell in due)


def _identify(cells: dict[str, str], is_canvas: bool, shown: str) -> Identity:
    ids = tuple(_list_ids(cells))
    email, team = cells.get("email", "").removeprefix("mailto:"), cells.get("team", "")
    if email and not EMAIL.fullmatch(email):
        email = ""
    parts = (cells.get(role, "") for role in ("first", "infix", "last", "second last"))
    name = cells.get("name") or " ".join(part for part in parts if part.strip("_.-"))
    if is_canvas and name.count(", ") == 1:
        name = " ".join(reversed(name.split(", ")))
    if name:
        return Identity(name, ids=ids, email=email, team=team)
    if "moodle" in cells and ids and not email:
        return Identity(cells["moodle"], NameQuality.ANONYMOUS, ids)
    if team and not cells.keys() & {*_NAME_ROLES} and not (ids or email):
        return Identity(team)
    short = cells.get("login", "").removeprefix("#") or cells.get("github") or email.split("@")[0]
    if not short:
        raise InputError(f"the row `{shown}` has no name. Give it one, or delete the row.")
    return Identity(short, NameQuality.SHORT, ids, email, team=team)


def _list_ids(cells: dict[str, str]) -> Iterator[str]:
    if match := _MOODLE_PARTICIPANT.fullmatch(cells.get("moodle", "")):
        yield from make_ids(moodle=match[1])
    kinds = "canvas", "student", "login", "github"
    # Brightspace puts # before its ids, to keep a spreadsheet from changing them.
    # A program that took the ids for numbers may have added `.0`.
    values = (re.sub(r"\A#|(?<=\d)\.0\Z", "", cells.get(kind, "")) for kind in kinds)
    yield from make_ids(**dict(zip(kinds, values, strict=True)))
    yield from (one_line(id) for id in re.split(r" (?=[a-z]+:)", cells.get("ids", "")) if ":" in id)


def _describe(row: list[str]) -> str:
    return one_line(next(filter(None, row)), 40)
