"""Read Canvas's download, whose files are named as `doejo_LATE_12_345_bot-2.py`.

12 is the user's id, and 345 the file's. A group's files have its name and one member's id.
"""

import os
import posixpath
import re
from collections import Counter
from dataclasses import replace

from arena.common.text import to_nfc
from arena.competition.lms import download, plain
from arena.competition.lms.download import Attempt, Items
from arena.competition.roster.identity import Identity, make_ids
from arena.entries import archives, contents, discovery
from arena.entries.contents import Member
from arena.store.competition_records import NameQuality

NAME = re.compile(
    r"(?:(?!LATE_|anon_\w{5}_\d+_)(?P<name>.*?)_)?(?P<late>(?:LATE|late)_)?"
    r"(?P<id>\d{1,20}|anon_[a-zA-Z0-9]{5})_"
    r"(?:(?P<order>\d{1,18})_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
# A name that ends in a number, as `team_1` does, comes before the two ids.
_NUMBERED_NAME = re.compile(
    r"(?P<name>(?!LATE_).*?_\d{1,3})_(?P<late>(?:LATE|late)_)?"
    r"(?P<id>\d{1,20})_(?P<order>\d{1,18})_(?P<file>.+)(?P<page>)",
    re.DOTALL,
)
# Canvas adds -2 to a name that its user has uploaded before, and a UUID from the eighth copy on.
# It puts them before all suffixes. A browser adds (2) before the last.
_COPY_NUMBER = re.compile(
    r"(?:-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|-\d{1,3}| ?\(\d{1,3}\))+(?=(?:\.\w+)*$)"
)
_MAX_FILES_READ = 100
_MAX_SOURCE_CHARACTERS = 1000


def count_own(items: Items) -> int:
    """Count the names that are Canvas's.

    Return 0 if they are a minority, or if two people share an id. That id is then a year or a date.
    """
    matches = [match for match, _ in _split(dict(items))]
    people = {(match["id"], to_nfc(match["name"] or "")) for match in matches}
    return (
        len(matches) if len(matches) > len(items) // 2 and len(people) == len(dict(people)) else 0
    )


def read(items: Items) -> list[Attempt]:
    attempts: dict[str, Attempt] = {}
    for match, contained in sorted(_split(items), key=lambda item: int(item[0]["order"] or 0)):
        attempt = attempts.setdefault(match["id"], Attempt((), "", match["id"]))
        attempt.people = (_identify(match),)
        if len(attempt.source) < _MAX_SOURCE_CHARACTERS:
            attempt.source = "; ".join(filter(None, [attempt.source, match[0]]))
        attempt.late, attempt.number = bool(match["late"]), int(match["order"] or 0)
        attempt.members += download.files_of(match[0], contained, match["file"] or match["page"])
    return [replace(each, members=_strip_copy_numbers(each.members)) for each in attempts.values()]


def _split(items: Items) -> list[tuple[re.Match[str], list[Member]]]:
    """Remove and parse Canvas's items.

    In `team_1_14_106_bot.py` the ids are 14 and 106, and in `jo_14_106_2_bot.py` too. The first
    number is a part of the name if only the second is as long as the other users' ids.
    """
    found = download.pop_matching(items, NAME)
    numbered = {match[0]: _NUMBERED_NAME.fullmatch(match[0]) for match, _ in found}
    lengths = {len(match["id"]) for match, _ in found if not numbered[match[0]]}
    result = []
    for match, contained in found:
        if other := numbered[match[0]]:
            if lengths:
                is_name = len(match["id"]) < min(lengths) <= len(other["id"]) <= max(lengths)
            else:
                is_name = len(match["id"]) == 1 and int(other["id"]) < int(other["order"])
            match = other if is_name else match
        result.append((match, contained))
    return result


def _identify(match: re.Match[str]) -> Identity:
    # The file's id is the same with anonymous marking and without it.
    id, file = match["id"], make_ids(canvas_file=match["order"] or "")
    if id.startswith("anon_"):
        return Identity(id, NameQuality.ANONYMOUS, make_ids(anonymous=id) + file)
    return Identity(match["name"] or id, NameQuality.SHORT, make_ids(canvas=id) + file)


def _strip_copy_numbers(members: list[Member]) -> list[Member]:
    """Take the copy numbers off the names. Of two versions of one file, keep the later."""
    first = members[:_MAX_FILES_READ]
    readable = [m for m in first if not (m.problem or archives.is_archive(m.path))]
    try:
        text = b"\n".join(member.head() for member in readable)
    except contents.BrokenEntry:
        return members
    uses = Counter(_COPY_NUMBER.sub("", member.path) for member in members)
    kept = {}
    for member in members:
        bare = _COPY_NUMBER.sub("", member.path)
        is_code = plain.is_source_or_archive(bare) or discovery.is_manifest(bare)
        # Keep the number in weights-2.json if the code uses that name or the file is in a series.
        intended = os.fsencode(member.path) in text or (uses[bare] > 1 and not is_code)
        path = member.path if intended or not posixpath.basename(bare).split(".")[0] else bare
        kept[path] = replace(member, path=path)
    return list(kept.values())
