"""Read a list that somebody typed or pasted: a name on each line, perhaps with an address."""

import re
from collections.abc import Iterator

from arena.common.errors import InputError
from arena.common.text import one_line, unescape_cell
from arena.competition.class_lists.headings import role_of
from arena.competition.class_lists.tables import EMAIL, SECTION, SUMMARY, ClassList
from arena.competition.roster.identity import Identity
from arena.store.competition_records import NameQuality

# A comment or a title. `#1 Fans` is a name.
_NOT_A_NAME = re.compile(r"(?i)#(?!\d).*|.*:|.*\b(class ?list|klassenliste)\b.*")
_MAIL_FIELD = re.compile(r"(?i)\A(to|cc|bcc): *")
_BULLET = re.compile(r"\A(?:[-*•]\s+|\d{1,4}[.)]\s*)")
# A comma and a space, as in `Lee, Ann`, can be part of a name.
_SEPARATOR = re.compile(r"[\t;]|,\S|\A\|")
_SEVERAL_PEOPLE = re.compile(r"[,:][^,]*,")
_MAX_TITLE_LINES = 5
_MAX_LINE_CHARACTERS = 1000


def read(lines: list[str]) -> ClassList:
    lines = [text for line in lines if (text := line.strip().strip(",;").strip())]
    headings = [n for n, line in enumerate(lines[:_MAX_TITLE_LINES]) if _is_heading(n, line)]
    start = headings[-1] + 1 if headings else 0
    skipped, kept = lines[:start], list[str]()
    for line in lines[start:]:
        is_total = SUMMARY.fullmatch(line) and not line.isalpha()
        is_title = _NOT_A_NAME.fullmatch(line) or SECTION.fullmatch(line)
        (skipped if is_total or is_title else kept).append(line)
    marks = {n: match[0].strip() for n, line in enumerate(kept) if (match := _BULLET.match(line))}
    # Where most lines are numbered, those above are titles. `1. FC Köln` is not numbered.
    is_numbered = len({*marks.values()}) > 1 or len(marks) == len(kept) > 1
    if is_numbered and 2 * len(marks) > len(kept):
        skipped += kept[: min(marks)]
        kept = [_BULLET.sub("", line) for line in kept[min(marks) :]]
    lines = kept
    parts = [part for line in lines for part in _split_line(line, is_only_line=len(lines) == 1)]
    people = [identify(part, from_file=True) for part in parts if part.strip()]
    form = "names and addresses" if any(each.email for each in people) else "names"
    return ClassList(people, [f"a list of {form}"], [one_line(line, 40) for line in skipped])


def identify(text: str, from_file: bool = False) -> Identity:
    """Read one person, as `Jo Doe`, `Jo Doe <jo@example.org>` or just the address."""
    if len(text) > _MAX_LINE_CHARACTERS:
        raise InputError(f"`{one_line(text, 40)}` is far too long for a name. Give a name a line.")
    email = ""
    if match := EMAIL.search(text):
        email, before, after = match[0], text[: match.start()], text[match.end() :]
        text = before.removesuffix("mailto:").rstrip("<([,;:-– \t") + after.lstrip(">)],;:-– \t")
    name = _unquote(text.strip()) if from_file or email else text
    if email and not name:
        return Identity(email.partition("@")[0], NameQuality.SHORT, email=email)
    return Identity(name, email=email)


def _is_heading(index: int, line: str) -> bool:
    """Tell whether a line is the heading. The further down it is, the plainer it must be."""
    role = role_of(line)
    return bool(role) if index == 0 else role == "name" and (index == 1 or "name" in line.lower())


def _split_line(line: str, is_only_line: bool) -> Iterator[str]:
    """Split a line that has several people, as one pasted from a mail's recipients does."""
    line = _MAIL_FIELD.sub("", line)
    addresses = list(EMAIL.finditer(line))
    if len(addresses) > 1:
        ends = [match.end() + (line.startswith((">", ")"), match.end())) for match in addresses]
        parts = (line[a:b] for a, b in zip([0, *ends], [*ends, len(line)], strict=True))
        yield from (part.strip(",; \t") for part in parts)
    elif is_only_line and not addresses and re.search(r"[;\t]", line):
        yield from re.split(r"[;\t]", line)
    elif is_only_line and not addresses and line.count(",") > 1 and not line.startswith('"'):
        yield from line.split(",")
    else:
        yield line


def _unquote(text: str) -> str:
    """Take a spreadsheet's quotes off a name. Refuse what looks like several columns."""
    if match := re.fullmatch(r'"((?:[^"]|"")*)"', text):
        return unescape_cell(match[1].replace('""', '"'))
    if text.startswith('"') and text.count('"') % 2:
        raise InputError(f"the name `{one_line(text)}` has no closing quote. Put each on one line.")
    if _SEPARATOR.search(text):
        raise InputError(
            f"`{one_line(text, 60)}` has several columns, and no headings say what they hold. Add "
            "a first row such as `name,email` or `first name,last name`, or give a name a line."
        )
    if _SEVERAL_PEOPLE.search(text):
        raise InputError(
            f"`{one_line(text, 60)}` may be one name or several. Give a name a line, or put quotes "
            "round one that has such commas. For teams, use the columns `name` and `team`."
        )
    return unescape_cell(text)
