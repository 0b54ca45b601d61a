"""Parse and format dates and times. Every datetime here has a time zone."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

from arena.common.errors import InputError
from arena.common.text import count, one_line

EXAMPLE = "2027-03-01 23:59 Europe/Berlin"
_MAX_CHARACTERS = 200
_MAX_OFFSET_HOURS = 14
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(\d\d?):?([0-5]\d)?", re.IGNORECASE)
# Split off the zone, since dateutil can't parse Europe/Berlin and reads UTC+1 as -01:00.
_WITH_ZONE = re.compile(
    r"(?i)(.*?(?:\d{4}(?!-)|:[\d.]+|-\d\d?-\d\d?))\s*([-+][\d:]+|(?!T\d)[A-Z]\S*)"
)


class _LocalZone(tzinfo):
    """This machine's zone, with its clock changes.

    `astimezone()` gives only one day's offset, and dateutil's `tzlocal` differs in Europe/Dublin.
    """

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        return moment.replace(tzinfo=None).astimezone().utcoffset() if moment else None

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> None:
        return None

    def fromutc(self, moment: datetime) -> datetime:
        return datetime.fromtimestamp(moment.replace(tzinfo=UTC).timestamp()).replace(tzinfo=self)


def parse(text: str, zone: tzinfo | None = None) -> datetime | None:
    """Parse a time, or return None for blank text. Raise InputError rather than guess.

    The default zone is `zone`, or else this machine's. A date with no time means 23:59:59.
    """
    if not (text := " ".join(text.split())):
        return None
    try:
        if len(text) > _MAX_CHARACTERS:
            raise ValueError("is too long")
        match = _WITH_ZONE.fullmatch(text)
        if match and ":" not in match[1] and text[match.end(1)] == "-":
            raise ValueError(f"could end in a time of day or in the offset {match[2]}")
        moment = _parse_naive(match[1] if match else text)
        return moment.replace(tzinfo=_parse_zone(match[2]) if match else zone or _LocalZone())
    except ValueError as error:
        raise InputError(f"`{one_line(text, 60)}` {error}.") from None


def _parse_naive(text: str) -> datetime:
    """Parse a time twice with different defaults, and reject it if the results differ."""
    from dateutil import parser  # Imported late, since most commands read no date.

    class Vocabulary(parser.parserinfo):
        WEEKDAYS = []  # Reject weekdays: dateutil would ignore one that contradicts the date.

    def refuse_zone(name: str | None, offset: int | None) -> None:
        if name or offset is not None:
            raise ValueError

    parse = partial(parser.parser(Vocabulary()).parse, text, tzinfos=refuse_zone)
    try:
        early, late = parse(datetime(2000, 1, 1)), parse(datetime(2004, 12, 31, 23, 59))
        swapped = early if re.match(r"\d{4}[-/.]\d", text) else parse(early, dayfirst=True)
    except (ValueError, ArithmeticError):
        raise ValueError("is no date and time that exists") from None
    has_time = early.hour == late.hour
    for part in ("year", "month", "day", *["minute"] * has_time):
        if getattr(early, part) != getattr(late, part):
            raise ValueError(f"has no {part}")
    if not 2000 <= early.year < 3000 or str(early.year) not in text:
        raise ValueError("needs a year of four digits, from 2000 to 2999")
    if swapped != early:
        raise ValueError(f"could be {swapped.day} {swapped:%B} or {early.day} {early:%B}")
    if len(re.findall(r"\d:[\d:]+", text)) > 1:
        raise ValueError("has two times of day")
    return early.replace(microsecond=0) if has_time else late.replace(second=59)


def _parse_zone(text: str) -> tzinfo:
    try:
        if (offset := _OFFSET.fullmatch(text)) and int(offset[2]) <= _MAX_OFFSET_HOURS:
            sign, hours, minutes = offset.groups("0")
            return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
        return UTC if text.upper() in ("Z", "UTC", "GMT") else ZoneInfo(text)
    except (ValueError, KeyError, OSError):  # zoneinfo raises OSError for a folder, as Europe is.
        raise ValueError(f"ends in `{one_line(text, 40)}`, which is no known time zone") from None


def now() -> datetime:
    """Return the current time to the second, which is how times are stored."""
    return datetime.now().astimezone().replace(microsecond=0)


def to_text(moment: datetime) -> str:
    """Format a time so that `parse` reads it back, with its zone's name if it has one.

    People copy this and change the date. A zone name stays correct then; an offset may not.
    """
    if isinstance(moment.tzinfo, ZoneInfo) and not _is_ambiguous(moment):
        return f"{_clock_time(moment)} {moment.tzinfo.key}"
    return format_with_offset(moment)


def format_with_offset(moment: datetime) -> str:
    """Format a time with its offset from UTC, such as 2027-03-01 23:59 +01:00."""
    offset = f"{moment:%z}"
    return f"{_clock_time(moment)} {offset[:3]}:{offset[3:5]}"


def format_without_zone(moment: datetime) -> str:
    """Format a time for a field that is read in that time's own zone."""
    return format_with_offset(moment) if _is_ambiguous(moment) else _clock_time(moment)


def _clock_time(moment: datetime) -> str:
    seconds = f":{moment:%S}" if moment.second else ""
    return f"{moment:%Y-%m-%d %H:%M}{seconds}"


def _is_ambiguous(moment: datetime) -> bool:
    """Tell whether a clock change repeats or skips this time of day."""
    return moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()


def format_duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return count(round(seconds), "second")
