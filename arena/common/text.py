"""Escape, shorten and format text, much of which comes from untrusted sources."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

# Controls, lone surrogates, line separators and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
DEVICE = re.compile(r"^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³])(?= *(\.|\Z))", re.I)
"""Matches a file name that Windows treats as a device, whatever its suffix."""
_FORMULA = re.compile(r"(?!-(\d+(\.\d+)?|inf)\Z)\s*[=+@-]")
# A spreadsheet turns 007 into 7 and 12e3 into 12000, and shortens twelve digits or more.
_ALTERED_AS_NUMBER = re.compile(r"0\d+|\d{12,}|\d+[eE]\d+")


def printable(text: str) -> str:
    """Escape control characters and text that can't be encoded. Keep tabs and newlines."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, max_length: int = 200) -> str:
    shown = printable(text[: max_length + 1]).replace("\n", "\\n").replace("\t", "\\t")
    return shown if len(shown) <= max_length else shown[: max_length - 3] + "..."


def main_error_line(output: str) -> str:
    """Return a failed program's main error: a compiler's first, or the last exception."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"\berror[:\[]|: error ", line)]
    exceptions = [line for line in lines if re.search(r"(Error|Exception)(:|$)", line)]
    return one_line([*errors[:1], *exceptions[-1:], *lines[-1:], ""][0])


def to_nfc(text: str) -> str:
    """Normalise to NFC, since macOS stores ë in a file's name as an e and two dots."""
    return unicodedata.normalize("NFC", text)


def spreadsheet_csv(rows: Iterable[Sequence[str]], keys: Collection[str] = ()) -> bytes:
    """Return a CSV file that a spreadsheet opens correctly. The first row is the header.

    A byte order mark tells Excel that the file is UTF-8. Plain ASCII needs none, and gets none,
    since some programs read it as part of the first heading. Text that looks like a formula gets
    a `'` before it, and an id such as 007 a tab after it. Columns named in `keys` get no tab.
    """
    header, *body = rows
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(header)
    for row in body:
        cells = zip(header, row, strict=True)
        writer.writerow(_escape_cell(cell, column in keys) for column, cell in cells)
    sheet = text.getvalue()
    return sheet.encode("ascii" if sheet.isascii() else "utf-8-sig")


def escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _escape_cell(text: str, is_key: bool) -> str:
    return (
        f"{text}\t" if not is_key and _ALTERED_AS_NUMBER.fullmatch(text) else escape_formula(text)
    )


def unescape_cell(cell: str) -> str:
    """Return a cell's text without the `'` or the tab that `spreadsheet_csv` adds."""
    return re.sub(r"\A'+(?=\s*[=+@-])|(?<=\d)\t\Z", "", cell)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def join_words(words: list[str], max_words: int = 6) -> str:
    """Join words as `a, b and c`, or as `a, b and 9 more`."""
    if len(words) > max_words:
        words = [*words[: max_words - 1], f"{len(words) - max_words + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def join_paths(paths: Iterable[str]) -> str:
    return join_words([one_line(path, 60) for path in paths])


def safe_name(name: str, taken: set[str]) -> str:
    """Return a portable file name that is not in `taken`, ignoring case, and add it there."""
    cleaned = re.sub(r"[^\w.-]+", "_", to_nfc(name)).strip(".-")[:48] or "_"
    stem = DEVICE.sub(r"\1_", cleaned.rstrip("."))
    options = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    chosen = next(option for option in options if option.casefold() not in taken)
    taken.add(chosen.casefold())
    return chosen
