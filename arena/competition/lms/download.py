"""Describe a course system's download, and help to split its files by who handed them in."""

import itertools
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from arena.common.disk import is_clutter
from arena.competition.roster.identity import Identity
from arena.entries import contents
from arena.entries.contents import Member

# Tools that store no dates write 1970 or 1980. A zip's dates may be in any time zone.
_EARLIEST_DATE_S = 946_684_800
_MAX_AHEAD_S = 26 * 3600

Items = dict[str, list[Member]]
"""The files and folders at the top of a download, each with all its members."""


@dataclass
class Attempt:
    """What one person or group handed in at one time."""

    people: tuple[Identity, ...]
    """Who handed it in: one person, or the members of a group as far as the download names them."""
    source: str
    """Its name in the download."""
    id: str = ""
    """The id by which the course system knows the sender."""
    members: list[Member] = field(default_factory=list)
    """The files, which have not been validated."""
    group: str = ""
    late: bool | None = None
    at: datetime | None = None
    """When it was handed in, if the download says so. It has no zone if the download has none."""
    number: int = 0
    """A number that is higher for a later hand-in, where the download has that and no time."""

    @property
    def order(self) -> int:
        if not self.at:
            return self.number
        return int(self.at.replace(tzinfo=self.at.tzinfo or UTC).timestamp())

    @property
    def dated(self) -> int:
        """The newest file's date in seconds since 1970, or 0 if none has a plausible one."""
        latest = time.time() + _MAX_AHEAD_S
        dates = (int(member.modified) for member in self.members)
        return max((date for date in dates if _EARLIEST_DATE_S < date < latest), default=0)


@dataclass(frozen=True)
class Download:
    system: str
    attempts: list[Attempt]
    ignored: list[str]
    names_all_members: bool = False
    """Whether each attempt names everybody in its group, so that one name means no group."""


def group_by_top_level(members: list[Member]) -> Items:
    items = defaultdict(list)
    for member in members:
        top = member.path.split("/")[0]
        if top == ".." or not (is_clutter(top) or top.startswith(".")):
            items[top].append(member)
    return dict(sorted(items.items()))


def is_folder(item: str, contained: list[Member]) -> bool:
    return any(member.path != item or member.ignored for member in contained)


def pop_matching(
    items: Items, pattern: re.Pattern[str]
) -> list[tuple[re.Match[str], list[Member]]]:
    """Remove and return the items whose names match."""
    matches = list(filter(None, map(pattern.fullmatch, items)))
    return [(match, items.pop(match[0])) for match in matches]


def shared_prefix(names: list[str], separator: str) -> str:
    """Return the words that all names start with, each with its separator. Never a last word."""
    words = zip(*(name.split(separator)[:-1] for name in names), strict=False)
    shared = itertools.takewhile(lambda each: len(set(each)) == 1, words)
    return "".join(f"{each[0]}{separator}" for each in shared)


def files_of(item: str, contained: list[Member], name: str) -> list[Member]:
    """Return the item's contents if it is a folder, or else the file renamed to `name`."""
    if not is_folder(item, contained):
        return [replace(member, path=name if name.strip(".") else item) for member in contained]
    broken = [member for member in contained if member.path == item and member.problem]
    return [*contents.members_under(contained, item), *broken]
