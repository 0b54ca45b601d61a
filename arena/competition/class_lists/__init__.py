"""Read a class list, as a course system exports it or as somebody types it.

docs/roster.md lists the forms. Where a file can be read in two ways, it is refused.
"""

import csv
import io
import re
import warnings
import zipfile
from pathlib import Path

from arena.common.errors import InputError
from arena.common.limits import MB
from arena.competition.class_lists import tables, typed
from arena.competition.class_lists.tables import ClassList, Rows
from arena.entries.text_decoding import decode_text

MAX_BYTES = 8 * MB
MAX_UNPACKED_BYTES = 64 * MB
MAX_PEOPLE = 2000
MAX_ROWS = 5000
MAX_COLUMNS = 1000
_MAX_ADDRESSES = 20_000
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LAST_FIRST = re.compile(r"[^,;\t@]+, [^,;\t@]+")
_WEB_PAGE = re.compile(r"\s*<(!|\?xml|html|table)", re.IGNORECASE)
_SAVE_AS = "Save it as CSV or as .xlsx"


def read(path: Path, what: str = "class list") -> ClassList:
    """Read the people in a file. Errors call it `what`."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Can't read the {what} {path}: {error.strerror}.") from None
    try:
        if len(data) > MAX_BYTES:
            raise InputError(f"it exceeds the limit of {MAX_BYTES // MB} MB. Keep only the people.")
        found = _read_workbook(data) if data.startswith(_ZIP) else _read_text(data)
        if not found.people:
            raise InputError("it names nobody. Give a name a line, or a course system's export.")
        if len(found.people) > MAX_PEOPLE:
            raise InputError(f"it exceeds the limit of {MAX_PEOPLE:,} people. Split it.")
    except InputError as error:
        raise InputError(f"{path} can't be used as a {what}: {error}") from None
    return found


def _read_text(data: bytes) -> ClassList:
    text = decode_text(data)
    if data.startswith((_OLD_EXCEL, b"%PDF", b"{\\rtf")) or "\0" in text or _WEB_PAGE.match(text):
        raise InputError(f"it is no plain text, CSV or .xlsx file. {_SAVE_AS}.")
    if text.count("@") > _MAX_ADDRESSES:
        raise InputError(f"it exceeds the limit of {_MAX_ADDRESSES:,} addresses. Split it.")
    lines = [line for line in text.splitlines() if not line.startswith(("sep=", "```"))]
    _check_size(len(lines), max((max(map(line.count, ",;\t")) for line in lines), default=0))
    splits = [rows for separator in "\t;," if (rows := _split(lines, separator))]
    if text.count('"') % 2 and not splits:
        raise InputError("a name or a cell in it has no closing quote. Add the quote.")
    raw = max(splits, key=lambda each: tables.rate_split(tables.clean(each)), default=[])
    rows = tables.clean(raw)
    is_last_name_first = all(_LAST_FIRST.fullmatch(line) for line in lines if line.strip())
    if tables.is_table(rows) and not (is_last_name_first and tables.rate_split(rows)[0] < 2):
        found = tables.read(raw)
    else:
        found = typed.read(lines)
    if not data.isascii() and text.encode("cp1252", "replace") == data:
        found.columns.append("Western European letters (if they look wrong, save it as CSV UTF-8)")
    return found


def _split(lines: list[str], separator: str) -> Rows:
    """Return the cells, or no rows if the quotes make no sense with this separator."""
    ended = (f"{line.rstrip(' ')}\n" for line in lines)
    try:
        return [*csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)]
    except csv.Error:
        return []


def _read_workbook(data: bytes) -> ClassList:
    import pandas as pd  # Imported late, since it takes longer than reading any list.

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(f"unpacked, it exceeds the limit of {MAX_UNPACKED_BYTES // MB} MB.")
        with (
            warnings.catch_warnings(action="ignore"),
            pd.ExcelFile(io.BytesIO(data), "openpyxl") as book,
        ):
            sheets = {
                name: book.parse(name, header=None, dtype=str, na_filter=False, nrows=MAX_ROWS + 1)
                for name in book.sheet_names
            }
    except InputError:
        raise
    except Exception:  # openpyxl raises many kinds of error for a file that is not a workbook.
        raise InputError(
            f"it is a zip, but no .xlsx file that can be read. {_SAVE_AS}. For a class's "
            "hand-ins, use `arena import`."
        ) from None
    filled = {name: sheet for name, sheet in sheets.items() if not sheet.empty}
    if len(filled) > 1:
        names = " and ".join(f"`{name}`" for name in [*filled][:2])
        raise InputError(f"it has several sheets, such as {names}. Save the right one as CSV.")
    raw: Rows = []
    for sheet in filled.values():
        _check_size(*sheet.shape)
        raw = sheet.to_numpy().tolist()
    if tables.is_table(rows := tables.clean(raw)):
        return tables.read(raw)
    return typed.read(["\t".join(filter(None, row)) for row in rows])


def _check_size(rows: int, columns: int) -> None:
    # A list on one line has a separator for each person.
    if rows > MAX_ROWS or columns > (MAX_COLUMNS if rows > 1 else MAX_ROWS):
        raise InputError(
            f"it exceeds the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns. Keep only the "
            "people."
        )
