"""Read Moodle's download, whose folders or files start as `Jo Doe_12_assignsubmission_file`.

The id belongs to one assignment. A group has its own name and id in the person's place.
"""

import re

from arena.competition.lms import download
from arena.competition.lms.download import Attempt, Items
from arena.competition.roster.identity import Identity, make_ids
from arena.entries.entry import name_key
from arena.store.competition_records import NameQuality

NAME = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d{1,20}))?_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)",
    re.DOTALL,
)
# What everybody is called under anonymous marking, in the most common languages.
_PARTICIPANT = re.compile(r"(?i)(participante?|partecipante|teilnehmer|deelnemer)\W?(in)?")


def read(items: Items) -> list[Attempt]:
    found = download.pop_matching(items, NAME)
    names, ids = ({name_key(match[key] or "") for match, _ in found} for key in ("name", "id"))
    all_alike = len(names) == 1 and len(ids) > 2
    attempts: dict[str, Attempt] = {}
    # Text that was typed into the page counts only for somebody who sent no file.
    for match, contained in sorted(found, key=lambda item: item[0]["kind"] != "file"):
        name, id = match["name"], match["id"] or ""
        is_anonymous = all_alike or _PARTICIPANT.fullmatch(name)
        quality = NameQuality.ANONYMOUS if is_anonymous else NameQuality.FULL
        sender = Identity(name, quality, make_ids(moodle=id) or make_ids(name=name))
        attempt = attempts.setdefault(id or name, Attempt((sender,), match[0], id))
        if match["kind"] == "file" or not attempt.members:
            attempt.members += download.files_of(match[0], contained, match["file"])
    return list(attempts.values())
