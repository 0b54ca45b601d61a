"""Describe a person as a class list or a download does, and compare ids.

An id is written `kind:value`, such as `canvas:12` or `login:jdoe`.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arena.common.text import one_line, to_nfc
from arena.entries.entry import MAX_NAME_CHARACTERS, name_key
from arena.store.competition_records import NameQuality, Origin, Person

SYSTEM_KINDS = ("canvas", "moodle", "brightspace", "github")
"""The kinds of id that a course system gives out itself."""
SHOWN_KINDS = (*SYSTEM_KINDS, "login", "student")
"""The kinds that people know, in the order in which one is chosen for the `id` column."""
PERSONAL_KINDS = {"canvas", "brightspace", "student", "email"}
"""The kinds that no group has."""
_ORIGINS: tuple[Origin, ...] = ("entries", "submit", "import", "list")
"""From the least that can be known of a person to the most."""
_MAX_ROW_DIGITS = 3
# A person has one id of each of these kinds. Where they disagree, the lower number decides.
_RANKS = dict.fromkeys(SYSTEM_KINDS, 0) | {"student": 1, "login": 2, "email": 3}
_WEAKEST = 4
_MAX_ID_CHARACTERS = 1000


@dataclass(frozen=True)
class Identity:
    """What one source says about one person or group."""

    name: str
    name_quality: NameQuality = NameQuality.FULL
    ids: tuple[str, ...] = ()
    email: str = ""
    other_names: tuple[str, ...] = ()
    team: str = ""
    has_namesake: bool = False
    """Whether the same source has somebody else of this name."""


def make_ids(**values: str) -> tuple[str, ...]:
    """Write each value that is not empty as an id. Logins are compared in lower case."""
    ids = (
        f"{kind}:{value.casefold() if kind in ('login', 'github') else value}"
        for kind, value in values.items()
        if value
    )
    return tuple(one_line(to_nfc(each), _MAX_ID_CHARACTERS) for each in ids)


def kind_of(id: str) -> str:
    return id.partition(":")[0]


def value_of(id: str) -> str:
    return id.partition(":")[2]


def ids_of(who: Identity | Person) -> tuple[str, ...]:
    """Return all ids, with the email address as one more."""
    return (*who.ids, *make_ids(email=who.email.casefold()))


def comparable_ids(who: Identity | Person) -> list[str]:
    """Return all ids in the form in which they are compared.

    A student number loses its leading zeros, as it does in a spreadsheet. A short one gets the
    weak kind `row`, since it may only number the rows of one list.
    """
    ids = []
    for id in ids_of(who):
        if kind_of(id) == "student" and value_of(id).isdigit():
            number = value_of(id).lstrip("0")
            id = f"{'row' if len(number) <= _MAX_ROW_DIGITS else 'student'}:{number}"
        ids.append(id)
    return ids


def better_origin(one: Origin, other: Origin) -> Origin:
    return max(one, other, key=_ORIGINS.index)


def shown_ids(who: Identity | Person) -> list[str]:
    """Return the ids in the order of `SHOWN_KINDS`, and of one kind the latest first."""
    known = (id for id in reversed(who.ids) if kind_of(id) in SHOWN_KINDS)
    return sorted(known, key=lambda id: SHOWN_KINDS.index(kind_of(id)))


def main_id(who: Identity | Person) -> str:
    return next(map(value_of, shown_ids(who)), "")


def rank(ids: Iterable[str]) -> int:
    """Return the rank of the most reliable of these ids. A lower number is more reliable."""
    return min((_RANKS.get(kind_of(id), _WEAKEST) for id in ids), default=_WEAKEST + 1)


def conflicts(one: Sequence[str], other: Sequence[str]) -> list[str]:
    """Return the ids in `one` of each kind in which the two people differ."""
    differing = {*map(kind_of, other)} - {kind_of(id) for id in one if id in other}
    return [id for id in one if kind_of(id) in differing and kind_of(id) in _RANKS]


def plain_name(name: str) -> str:
    """Return a person's name in a form that can name a bot."""
    shown = one_line(" ".join(name.split()), MAX_NAME_CHARACTERS)
    return to_nfc(shown).lstrip("=+-@ ") or "nameless"


def tidy(identities: Sequence[Identity]) -> list[Identity]:
    """Clean the names of one source's people, and mark those who have a namesake.

    An id that stands beside different names, such as `n/a`, identifies nobody and is dropped.
    """
    names, ids_by_name = defaultdict(set), defaultdict(set)
    for each in identities:
        ids_by_name[name_key(each.name)].add(ids_of(each))
        for id in each.ids:
            names[id].add(name_key(each.name))
    return [
        dataclasses.replace(
            each,
            name=plain_name(each.name),
            ids=tuple(id for id in each.ids if len(names[id]) == 1),
            email=one_line(each.email),
            has_namesake=each.has_namesake or len(ids_by_name[name_key(each.name)]) > 1,
        )
        for each in identities
    ]
