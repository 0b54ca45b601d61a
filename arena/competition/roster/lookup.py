"""Look people up by their ids and by the spellings of their names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from arena.competition.roster import identity, spellings
from arena.competition.roster.identity import Identity
from arena.entries.entry import name_key
from arena.store.competition_records import NameQuality, Person


class Keys(NamedTuple):
    """What somebody is found by.

    Two find each other if they have a `common` key, or if a `whole` of one is a `part` of the
    other. So `jdoe` finds Jo Doe, and Jo Doe does not find Jim Doe, though both may be `jdoe`.
    """

    common: Iterable[str]
    whole: Iterable[str] = ()
    part: Iterable[str] = ()


class Index:
    def __init__(self, people: Iterable[Person], keys: Callable[[Identity | Person], Keys]) -> None:
        self._keys = keys
        self._people: defaultdict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in people:
            for role, own in keys(person)._asdict().items():
                for key in own:
                    self._people[role, key].append(person)

    def find(self, who: Identity) -> list[Person]:
        """Return the people that this identity's keys lead to, in the roster's order."""
        keys = self._keys(who)
        sought = {"common": keys.common, "part": keys.whole, "whole": keys.part}
        lists = (self._people.get((role, key), ()) for role in sought for key in sought[role])
        found = {person.id: person for people in lists for person in people}
        return [found[id] for id in sorted(found)]


def names_of(who: Identity | Person) -> set[str]:
    if who.name_quality == NameQuality.ANONYMOUS:
        return set()
    names = {who.name, *who.other_names}
    if isinstance(who, Person):
        names.add(who.author)
        if who.origin == "list":
            # The second Ann Lee of a list is `Ann Lee (2)`, and a download has her as Ann Lee too.
            names.add(re.sub(r" \(\d+\)$", "", who.name))
    return names - {""}


def by_id(who: Identity | Person) -> Keys:
    return Keys(identity.comparable_ids(who))


def by_name(who: Identity | Person) -> Keys:
    """Key each name as it is. One side's name may also be the other's login, number or address."""
    names = [name_key(name) for name in names_of(who)]
    ids = [*map(identity.value_of, identity.shown_ids(who)), who.email]
    return Keys(names, names, [name_key(id) for id in ids if id])


def by_letters(who: Identity | Person) -> Keys:
    return Keys({key for name in names_of(who) for key in spellings.same_letters(name)})


def by_similar_name(who: Identity | Person) -> Keys:
    names = names_of(who)
    return Keys(
        [key for name in names for key in spellings.similar(name)],
        [*filter(None, map(spellings.run_together, names))],
        [form for name in names for form in spellings.parts(name)],
    )
