"""Read Brightspace's download: `31001-88001 - Jo Doe - Oct 5, 2026 915 AM`, and so on.

That names a folder, or starts the name of a file. The ids are the user's and the assignment's. A
group's hand-in has the group's id, and the group's name before that of the member who sent it.
"""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime

from dateutil import parser

from arena.common.errors import InputError
from arena.common.text import one_line
from arena.competition.lms import download
from arena.competition.lms.download import Attempt, Items
from arena.competition.roster.identity import Identity, make_ids

NAME = re.compile(
    r"(?P<id>\d{1,20})-\d{1,20} - (?P<who>.+?) - "
    r"(?P<day>(?:(?! - ).){0,30}?20\d\d(?:(?! - ).){0,6}?) (?P<hour>\d\d?)[:_h]?(?P<minute>\d\d)"
    r"\s?(?P<half>[AaPp]\.?[Mm]\.?)?(?: - (?P<file>.+))?",
    re.DOTALL,
)


def read(items: Items) -> list[Attempt]:
    attempts: dict[tuple[str, str, datetime | None], Attempt] = {}
    for match, contained in download.pop_matching(items, NAME):
        group, _, name = match["who"].rpartition(" - ")
        sender = Identity(name, ids=make_ids(brightspace=match["id"] * (not group)), team=group)
        at = _parse_time(match)
        source = match[0][: match.start("file")].removesuffix(" - ") if match["file"] else match[0]
        new = Attempt((sender,), source, match["id"], group=group, at=at)
        attempt = attempts.setdefault((match["id"], source, at), new)
        attempt.members += download.files_of(match[0], contained, match["file"] or "")
    _require_order(list(attempts.values()))
    return list(attempts.values())


def _parse_time(match: re.Match[str]) -> datetime | None:
    """Return the time, if its date is in English or starts with the year."""
    half = (match["half"] or "").replace(".", "")
    if re.search(r"[^\W\d]{3}|^20", match["day"]):
        with suppress(ValueError, OverflowError):
            text = f"{match['day']} {match['hour']}:{match['minute']} {half}"
            return parser.parse(text, ignoretz=True)
    return None


def _require_order(attempts: list[Attempt]) -> None:
    """Refuse the download if somebody has several hand-ins, and a date can't be read."""
    uses = Counter(attempt.id for attempt in attempts)
    for attempt in attempts:
        if uses[attempt.id] > 1 and not attempt.at:
            raise InputError(
                f"Nothing was imported: arena can't read the date in `{one_line(attempt.source)}`, "
                "so it can't tell which hand-in is the newest. Set your Brightspace account to "
                "English, and download again."
            )
