"""Moments as people type and read them. Each has its zone."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from arena.common.text import count

EXAMPLE = "2027-03-01 23:59 Europe/Berlin"
_TYPED = re.compile(
    r"(2\d{3})-(\d\d?)-(\d\d?)(?:(?:T|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?)?(?:\s*(\D\S*))?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(\d\d?):?([0-5]\d)?", re.IGNORECASE)


class _LocalZone(tzinfo):
    """This machine's zone, with its clock changes. `astimezone()` gives only one day's offset."""

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        return moment.replace(tzinfo=None).astimezone().utcoffset() if moment else None

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> None:
        return None

    def fromutc(self, moment: datetime) -> datetime:
        return datetime.fromtimestamp(moment.replace(tzinfo=UTC).timestamp()).replace(tzinfo=self)


def typed(text: str, zone: tzinfo | None = None) -> datetime | None:
    """None if it is no time. With no zone of its own it is in `zone`, or else in this machine's.

    A day alone means its last second.
    """
    # zoneinfo refuses a name with a KeyError, and one that is a folder with an OSError.
    with suppress(ValueError, KeyError, OSError):
        if found := _TYPED.fullmatch(text.strip()):
            *numbers, named = found.groups()
            year, month, day, *clock = (int(number or 0) for number in numbers)
            hour, minute, second = clock if numbers[3] else (23, 59, 59)
            zone = _zone(named) if named else zone
            return datetime(year, month, day, hour, minute, second, tzinfo=zone or _LocalZone())
    return None


def _zone(text: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(text):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    return UTC if text.upper() in ("Z", "UTC", "GMT") else ZoneInfo(text)


def present() -> datetime:
    """To the second, as times are stored."""
    return datetime.now().astimezone().replace(microsecond=0)


def spelt(moment: datetime) -> str:
    """Write a time in a form that `typed` reads, with its zone's name if it has one.

    People copy this and change the date. A name is then still right, where an offset may not be.
    """
    if isinstance(moment.tzinfo, ZoneInfo) and not _is_ambiguous(moment):
        return f"{_clock_time(moment)} {moment.tzinfo.key}"
    return with_offset(moment)


def with_offset(moment: datetime) -> str:
    """Write a time with its offset from UTC, such as 2027-03-01 23:59 +01:00."""
    offset = f"{moment:%z}"
    return f"{_clock_time(moment)} {offset[:3]}:{offset[3:5]}"


def without_zone(moment: datetime) -> str:
    """Write a time for a field that is read in that time's own zone."""
    return with_offset(moment) if _is_ambiguous(moment) else _clock_time(moment)


def _clock_time(moment: datetime) -> str:
    seconds = f":{moment:%S}" if moment.second else ""
    return f"{moment:%Y-%m-%d %H:%M}{seconds}"


def _is_ambiguous(moment: datetime) -> bool:
    """Tell whether a clock change repeats or skips this time of day."""
    return moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return count(round(seconds), "second")
