"""Moments as people type and read them. Each has its zone."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from arena.text import count

EXAMPLE = "2027-03-01 23:59 +01:00"
_TYPED = re.compile(
    r"(2\d{3})-(\d\d?)-(\d\d?)(?:(?:T|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?)?(?:\s*(\D\S*))?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(\d\d?):?([0-5]\d)?", re.IGNORECASE)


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
            moment = datetime(year, month, day, hour, minute, second, tzinfo=zone)
            return moment if zone else moment.astimezone()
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
    """In a form that `typed` reads."""
    offset = f"{moment:%z}"
    seconds = f":{moment:%S}" if moment.second else ""
    return f"{moment:%Y-%m-%d %H:%M}{seconds} {offset[:3]}:{offset[3:5]}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return count(round(seconds), "second")
