"""Find the people of a class list or a download on the roster. A doubtful match is never made.

The steps go from the most reliable to the least, and each sees only those who are left:

1. A shared id, login or email address.
2. The name exactly as the roster has it, if the source gives nothing else.
3. The same name, and then the same letters in another order of words, if that fits just one
   person on each side and no ids disagree.
4. Whoever has a similar name is reported as a doubt, for the organiser to settle.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from arena.competition.roster import identity, spellings
from arena.competition.roster.identity import Identity, ids_of, kind_of, value_of
from arena.entries.entry import name_key
from arena.store.competition_records import NameQuality, Person

_Keys = Callable[[Identity | Person, bool], Iterable[str]]
"""A function that gives the keys to look up (True) or to be found by (False)."""
_MAX_DOUBTS = 5


@dataclass
class Match:
    person: Person | None = None
    doubts: list[Person] = field(default_factory=list)
    """Who else on the roster may be the same person."""
    by_name: bool = False


def match(people: Sequence[Person], identities: Sequence[Identity]) -> list[Match]:
    """Return a match for each identity. The identities must be of different people."""
    return _Matcher(people, identities).run()


class _Matcher:
    def __init__(self, people: Sequence[Person], identities: Sequence[Identity]) -> None:
        self._free = {person.id: person for person in people}
        self._rows = [(each, Match()) for each in identities]
        self._moodle_assignments = 0
        """How many Moodle ids those people have whom these identities have found by one."""

    def run(self) -> list[Match]:
        self._match_ids()
        self._match_roster_names()
        self._match_unique(_same_name)
        self._match_unique(_same_letters)
        self._find_doubts()
        return [found for _, found in self._rows]

    def _match_ids(self) -> None:
        index = _index(self._free.values(), lambda who, _: ids_of(who))
        names_by_email = Counter(each.email.casefold() for each, _ in self._rows)
        for each, found in self._rows:
            own = each.ids if names_by_email[each.email.casefold()] > 1 else ids_of(each)
            ranked = []
            for person in _look_up(index, own):
                shared = [id for id in own if id in ids_of(person) and _can_trust(id, each, person)]
                disagreeing = identity.conflicts(own, ids_of(person))
                if shared and identity.rank(shared) <= identity.rank(disagreeing):
                    ranked.append((identity.rank(shared), person.id, person))
            if ranked:
                person, *found.doubts = (person for *_, person in sorted(ranked))
                self._accept(found, person)
                if _moodle_ids(each) & _moodle_ids(person):
                    count = len(_moodle_ids(person))
                    self._moodle_assignments = max(self._moodle_assignments, count)

    def _match_roster_names(self) -> None:
        by_name = {name_key(person.name): person for person in self._free.values()}
        for each, found in self._unmatched():
            person = by_name.get(name_key(each.name))
            is_explicit = not ids_of(each) or each.name.endswith(")")
            if person and person.id in self._free and is_explicit:
                may_be_swapped = each.has_namesake and person.origin != "list"
                if not (may_be_swapped or self._disagree(each, person)):
                    self._accept(found, person)

    def _match_unique(self, keys: _Keys) -> None:
        if not (rows := self._unmatched()):
            return
        index = _index(self._free.values(), keys)
        options = [
            [
                person
                for person in _look_up(index, keys(each, True))
                if not (self._disagree(each, person) or _is_only_a_bots_name(each, person))
                and (_is_earlier_name(each, person) or not _are_both_typed(each, person))
            ]
            for each, _ in rows
        ]
        wanted = Counter(person.id for people in options for person in people)
        for (each, found), people in zip(rows, options, strict=True):
            is_numbered = each.has_namesake and not ids_of(each)
            if len(people) == 1 and wanted[people[0].id] == 1 and not is_numbered:
                self._accept(found, people[0])
                found.by_name = True

    def _find_doubts(self) -> None:
        free = list(self._free.values())
        same = _index(free, _same_letters)
        similar = _index(free, _similar) if self._unmatched() else {}
        anonymous = [person for person in free if person.name_quality == NameQuality.ANONYMOUS]
        named = [p for p in free if p.name_quality and p.origin in ("list", "import")]
        for each, found in self._rows:
            namesakes = _look_up(same, _same_letters(each, True))
            if found.person:
                # They are about to get this name, so somebody who has it already may be them.
                is_renamed = each.name_quality > found.person.name_quality
                found.doubts += [p for p in namesakes if is_renamed and not self._disagree(each, p)]
                continue
            unknown = anonymous if each.name_quality else named
            doubts = {person.id: person for person in namesakes}
            for person in [*_look_up(similar, _similar(each, True)), *unknown]:
                if len(doubts) < _MAX_DOUBTS and not self._disagree(each, person):
                    doubts[person.id] = person
            found.doubts = [p for p in doubts.values() if not _are_both_typed(each, p)]

    def _disagree(self, each: Identity, person: Person) -> bool:
        """Tell whether the two have different ids of one kind.

        Moodle gives new ids for each assignment. So its ids count only if this assignment is known,
        and the person has an id for as many assignments as those who were found.
        """
        is_same_assignment = 0 < self._moodle_assignments <= len(_moodle_ids(person))
        disagreeing = identity.conflicts(ids_of(each), ids_of(person))
        return any(kind_of(id) != "moodle" or is_same_assignment for id in disagreeing)

    def _accept(self, found: Match, person: Person) -> None:
        found.person = person
        self._free.pop(person.id, None)

    def _unmatched(self) -> list[tuple[Identity, Match]]:
        return [(each, found) for each, found in self._rows if not found.person]


def _index(people: Iterable[Person], keys: _Keys) -> dict[str, list[Person]]:
    index = defaultdict(list)
    for person in people:
        for key in keys(person, False):
            index[key].append(person)
    return index


def _look_up(index: dict[str, list[Person]], keys: Iterable[str]) -> list[Person]:
    found = {person.id: person for key in keys for person in index.get(key, ())}
    return [found[id] for id in sorted(found)]


def _names(who: Identity | Person) -> set[str]:
    if who.name_quality == NameQuality.ANONYMOUS:
        return set()
    names = {who.name, *who.other_names}
    if isinstance(who, Person):
        # The second Ann Lee of a list is `Ann Lee (2)`, and a download has her as Ann Lee too.
        names |= {who.author, re.sub(r" \(\d+\)$", "", who.name) * (who.origin == "list")}
    return names - {""}


def _is_earlier_name(each: Identity, person: Person) -> bool:
    return name_key(each.name) in map(name_key, (person.author, *person.other_names))


def _same_name(who: Identity | Person, looking: bool) -> list[str]:
    """Key a name as it is. One side's name may also be the other's login, number or address."""
    names = [name_key(name) for name in _names(who)]
    ids = [name_key(value_of(id)) for id in (*identity.shown_ids(who), f":{who.email}")]
    return _cross_keys(names, filter(None, ids), looking) + names


def _same_letters(who: Identity | Person, looking: bool) -> list[str]:
    return [key for name in _names(who) for key in spellings.same_letters(name)]


def _similar(who: Identity | Person, looking: bool) -> list[str]:
    names = _names(who)
    single = [
        word for name in names if len(words := spellings.words_of(name)) == 1 for word in words
    ]
    short = (form for name in names for form in spellings.short_forms(name))
    return _cross_keys(single, short, looking) + [k for n in names for k in spellings.similar(n)]


def _cross_keys(first: Iterable[str], second: Iterable[str], looking: bool) -> list[str]:
    """Return keys by which the `first` of one side finds only the `second` of the other."""
    return [*(f"{looking}\0{key}" for key in first), *(f"{not looking}\0{key}" for key in second)]


def _moodle_ids(who: Identity | Person) -> set[str]:
    return {id for id in who.ids if kind_of(id) == "moodle"}


def _can_trust(id: str, each: Identity, person: Person) -> bool:
    """Tell whether a shared id counts. Moodle numbers groups and people apart, in one form."""
    words = [
        {word for name in _names(who) for word in spellings.words_of(name)}
        for who in (each, person)
    ]
    return kind_of(id) != "moodle" or not all(words) or bool(words[0] & words[1])


def _is_only_a_bots_name(each: Identity, person: Person) -> bool:
    """Tell whether a course system's person is named like a bot that has another author."""
    is_bot = person.origin in ("submit", "entries") and bool(person.author and ids_of(each))
    return is_bot and not spellings.same_letters(person.author) & {*_same_letters(each, True)}


def _are_both_typed(each: Identity, person: Person) -> bool:
    """Tell whether the organiser typed both names, and so means two people if they differ."""
    is_typed = each.name_quality >= NameQuality.FULL and not ids_of(each)
    return is_typed and person.origin == "list" and not ids_of(person)
