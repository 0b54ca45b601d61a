"""Read Gradescope's download: `submission_123/` folders, and a file that says whose each is."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import yaml
from dateutil import parser

from arena.common.errors import InputError
from arena.common.limits import MB
from arena.competition.lms import download
from arena.competition.lms.download import Attempt, Items
from arena.competition.roster.identity import Identity, make_ids
from arena.entries.contents import BrokenEntry, Member
from arena.entries.text_decoding import decode_text

METADATA = "submission_metadata.yml"
MAX_METADATA_BYTES = 256 * MB
MAX_GROUP = 50
NAME = re.compile(r"submission_\d{1,20}")
# The file also has each test's output and each earlier attempt, indented further. This matches the
# lines that are needed, so that YAML's slow parser never sees the rest.
_NEEDED = re.compile(
    r"^(?:(?P<key>[^\s#.-][^\n]{0,200}):[ \r]*$"
    r"|  :submitters:[^\n]*(?:\n(?:  - |    )[^\n]*)*"
    r"|  :created_at:[^\n]*)",
    re.MULTILINE,
)
_MAX_NEEDED_CHARACTERS = 20_000


def read(items: Items) -> list[Attempt]:
    attempts = []
    for folder, text in _split_metadata(items.pop(METADATA)[0]).items():
        if folder in items:
            people, at = _parse(folder, text)
            files = download.files_of(folder, items.pop(folder), folder)
            id = people[0].ids[0].partition(":")[2] if len(people) == 1 and people[0].ids else ""
            attempts.append(Attempt(people, folder, id, files, at=at))
    if missing := next(filter(NAME.fullmatch, items), None):
        raise _damaged(f"it does not say whose {missing} is")
    return attempts


def _split_metadata(member: Member) -> dict[str, str]:
    """Return the needed lines for each submission."""
    if member.size > MAX_METADATA_BYTES:
        raise _damaged(f"it exceeds the limit of {MAX_METADATA_BYTES // MB} MB")
    try:
        text = decode_text(b"".join(member.chunks()))
    except BrokenEntry as error:
        raise _damaged(error.message) from None
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for match in _NEEDED.finditer(text):
        if match["key"]:
            lines = sections.setdefault(match["key"].strip("'\""), [])
        else:
            lines.append(match[0])
    return {key: "\n".join(own) for key, own in sections.items()}


def _parse(folder: str, text: str) -> tuple[tuple[Identity, ...], datetime | None]:
    data: Any = None
    # BaseLoader gives only text, lists and mappings, whatever tags the file has.
    with suppress(yaml.YAMLError, RecursionError):
        data = len(text) < _MAX_NEEDED_CHARACTERS and yaml.load(text, yaml.BaseLoader)
    submitters = data.get(":submitters") if isinstance(data, dict) else None
    if not (isinstance(submitters, list) and 0 < len(submitters) <= MAX_GROUP):
        raise _damaged(f"it does not name 1 to {MAX_GROUP} submitters of {folder}")
    people = []
    for each in submitters:
        name, sid, email = (_text(each, key) for key in (":name", ":sid", ":email"))
        if not (name or email):
            raise _damaged(f"a submitter of {folder} has no name")
        people.append(Identity(name or email, ids=make_ids(student=sid), email=email))
    with suppress(ValueError, OverflowError):
        at = parser.parse(_text(data, ":created_at")).replace(microsecond=0)
        return tuple(people), at.astimezone(UTC) if at.tzinfo else at
    return tuple(people), None


def _text(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value.strip() if isinstance(value, str) and value not in ("null", "~") else ""


def _damaged(cause: str) -> InputError:
    return InputError(
        f"Nothing was imported: {METADATA} can't be used, since {cause}. Give the zip that "
        "Gradescope's Export Submissions makes, unchanged."
    )
