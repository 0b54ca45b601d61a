"""Read Blackboard's download: `Hearts_jdoe_attempt_2026-10-05-09-15-02_bot.py`, and so on.

Each attempt also has a receipt, `Hearts_jdoe_attempt_2026-10-05-09-15-02.txt`, whose first line
has the person's name. A group has its name in the place of the user's.
"""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from arena.competition.lms import download
from arena.competition.lms.download import Attempt, Items
from arena.competition.roster.identity import Identity, make_ids
from arena.entries.contents import BrokenEntry, Member
from arena.entries.text_decoding import decode_text
from arena.store.competition_records import NameQuality

# The word `attempt` is translated, and so is every word of a receipt.
NAME = re.compile(
    r"(?P<start>.+?_.+?)_[^\W\d_]+_(?P<time>20\d\d(?:-\d\d){5})(?:\.txt|_(?P<file>.+))", re.DOTALL
)


class _Receipt(NamedTuple):
    name: str
    user: str
    """The user's name or, for a group, its name again."""


def read(items: Items) -> list[Attempt]:
    by_attempt = defaultdict(list)
    for match, contained in download.pop_matching(items, NAME):
        by_attempt[match["start"], match["time"]].append((match, contained))
    receipts = {
        start: receipt
        for (start, _), own in by_attempt.items()
        for match, contained in own
        if not match["file"] and (receipt := _read_receipt(contained[0]))
    }
    assignment = _find_assignment([start for start, _ in by_attempt], receipts)
    attempts = []
    for (start, time), own in by_attempt.items():
        user = start.removeprefix(assignment).strip()
        name = receipts[start].name if start in receipts else ""
        quality = NameQuality.FULL if name else NameQuality.SHORT
        sender = Identity(name or user, quality, make_ids(login=user))
        sent = [(match, contained) for match, contained in own if match["file"]]
        files = [
            m for match, each in sent for m in download.files_of(match[0], each, match["file"])
        ]
        source = "; ".join(match[0] for match, _ in sent or own)
        attempts.append(Attempt((sender,), source, user, files, at=_parse_time(time)))
    return attempts


def _read_receipt(member: Member) -> _Receipt | None:
    """Read a receipt's first line, such as `Name: Jo Doe (jdoe)`."""
    with suppress(BrokenEntry):
        sender = decode_text(member.head()).lstrip().partition("\n")[0].partition(":")[2].strip()
        name, _, user = sender.removesuffix(")").rpartition("(")
        if name and sender.endswith(")"):
            return _Receipt(name.strip(), user)
        return _Receipt(sender, sender) if sender else None
    return None


def _find_assignment(starts: list[str], receipts: dict[str, _Receipt]) -> str:
    """Return what precedes the user's name. Both that and the name may have underscores."""
    for start, (_, user) in receipts.items():
        if start.strip().endswith(f"_{user}"):
            return start.strip().removesuffix(user)
    return download.shared_prefix(starts, "_")


def _parse_time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    return None
