"""Find the people of a class list or a download on the roster. A doubtful match is never made.

The steps go from the most reliable to the least, and each sees only those who are left:

1. A shared id, login or email address.
2. The name exactly as the roster has it, if the source gives nothing else.
3. The same name, and then the same letters in another order of words, if that fits just one
   person on each side and no ids disagree.
4. Whoever has a similar name is reported as a doubt, for the organiser to settle.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arena.competition.roster import identity, lookup, spellings
from arena.competition.roster.identity import Identity, comparable_ids, ids_of, kind_of
from arena.competition.roster.lookup import Index, Keys
from arena.entries.entry import name_key
from arena.store.competition_records import NameQuality, Person

_MAX_DOUBTS = 5


@dataclass(eq=False)
class Match:
    person: Person | None = None
    doubts: list[Person] = field(default_factory=list)
    """Who else on the roster may be the same person."""
    by_name: bool = False


def match(people: Sequence[Person], identities: Sequence[Identity]) -> list[Match]:
    """Return a match for each identity. The identities must be of different people."""
    if not people:
        return [Match() for _ in identities]
    matcher = _Matcher(people, identities)
    matcher.match_ids()
    matcher.match_roster_names()
    matcher.match_unique(lookup.by_name)
    matcher.match_unique(lookup.by_letters)
    matcher.find_doubts()
    return [found for _, found in matcher.rows]


class _Matcher:
    def __init__(self, people: Sequence[Person], identities: Sequence[Identity]) -> None:
        self.rows = [(each, Match()) for each in identities]
        self._everyone = people
        self._free = {person.id: person for person in people}
        self._moodle_assignments = 0
        """How many Moodle ids those people have whom these identities have found by one."""

    def match_ids(self) -> None:
        index = Index(self._everyone, lookup.by_id)
        uses = Counter(each.email.casefold() for each, _ in self.rows)
        for each, found in self.rows:
            # An address that several people of one list have, such as a parent's, is nobody's.
            is_shared = uses[each.email.casefold()] > 1
            own = [id for id in comparable_ids(each) if not (is_shared and kind_of(id) == "email")]
            ranked = []
            for person in index.find(each):
                theirs = comparable_ids(person)
                shared = [id for id in own if id in theirs and _can_trust(id, each, person)]
                if shared and identity.rank(shared) <= identity.rank(
                    identity.conflicts(own, theirs)
                ):
                    ranked.append((identity.rank(shared), person.id, person))
            if ranked:
                person, *found.doubts = (person for *_, person in sorted(ranked))
                self._accept(found, person)
                if _moodle_ids(each) & _moodle_ids(person):
                    count = len(_moodle_ids(person))
                    self._moodle_assignments = max(self._moodle_assignments, count)

    def match_roster_names(self) -> None:
        by_name = {name_key(person.name): person for person in self._free.values()}
        for each, found in self._unmatched():
            person = by_name.get(name_key(each.name))
            is_explicit = not ids_of(each) or each.name.endswith(")")
            if person and person.id in self._free and is_explicit:
                may_be_swapped = each.has_namesake and person.origin != "list"
                if not (may_be_swapped or self._disagree(each, person)):
                    self._accept(found, person)

    def match_unique(self, keys: Callable[[Identity | Person], Keys]) -> None:
        if not (rows := self._unmatched()):
            return
        index = Index(self._free.values(), keys)
        names, options = {name_key(each.name) for each, _ in rows}, []
        for each, _ in rows:
            # Somebody's earlier name does not lead to them if the source has their present one.
            found_keys = ((person, name_key(person.name)) for person in index.find(each))
            fitting = (p for p, key in found_keys if key == name_key(each.name) or key not in names)
            options.append([person for person in fitting if self._may_match(each, person)])
        wanted = Counter(person.id for people in options for person in people)
        for (each, found), people in zip(rows, options, strict=True):
            is_numbered = each.has_namesake and not ids_of(each)
            if len(people) == 1 and wanted[people[0].id] == 1 and not is_numbered:
                self._accept(found, people[0])
                found.by_name = True

    def find_doubts(self) -> None:
        free = list(self._free.values())
        same = Index(free, lookup.by_letters)
        for each, found in self.rows:
            # They are about to get this name, so somebody who has it already may be them.
            if found.person and each.name_quality > found.person.name_quality:
                found.doubts += [p for p in same.find(each) if not self._disagree(each, p)]
        if not self._unmatched():
            return
        similar = Index(self._everyone, lookup.by_similar_name)
        anonymous = [person for person in free if person.name_quality == NameQuality.ANONYMOUS]
        named = [p for p in free if p.name_quality and p.origin in ("list", "import")]
        for each, found in self._unmatched():
            # A file that is known only by its name may be a second one from the same person.
            is_file = any(kind_of(id) == "file" for id in each.ids)
            alike = [p for p in similar.find(each) if is_file or p.id in self._free]
            doubts = {person.id: person for person in same.find(each)}
            for person in [*alike, *(anonymous if each.name_quality else named)]:
                if len(doubts) >= _MAX_DOUBTS:
                    break
                if not self._disagree(each, person):
                    doubts[person.id] = person
            found.doubts = [p for p in doubts.values() if not _are_both_typed(each, p)]

    def _may_match(self, each: Identity, person: Person) -> bool:
        """Tell whether a name that fits is enough."""
        if self._disagree(each, person) or _is_only_a_bots_name(each, person):
            return False
        is_earlier_name = name_key(each.name) in map(name_key, (person.author, *person.other_names))
        return is_earlier_name or not _are_both_typed(each, person)

    def _disagree(self, each: Identity, person: Person) -> bool:
        """Tell whether the two have different ids of one kind.

        Moodle gives new ids for each assignment. So its ids count only if this assignment is known,
        and the person has an id for as many assignments as those who were found.
        """
        is_same_assignment = 0 < self._moodle_assignments <= len(_moodle_ids(person))
        disagreeing = identity.conflicts(comparable_ids(each), comparable_ids(person))
        return any(kind_of(id) != "moodle" or is_same_assignment for id in disagreeing)

    def _accept(self, found: Match, person: Person) -> None:
        found.person = person
        self._free.pop(person.id, None)

    def _unmatched(self) -> list[tuple[Identity, Match]]:
        return [(each, found) for each, found in self.rows if not found.person]


def _moodle_ids(who: Identity | Person) -> set[str]:
    return {id for id in who.ids if kind_of(id) == "moodle"}


def _can_trust(id: str, each: Identity, person: Person) -> bool:
    """Tell whether a shared id shows that two are one person."""
    words = [
        {word for name in lookup.names_of(who) for word in spellings.words_of(name)}
        for who in (each, person)
    ]
    share_a_word = not all(words) or bool(words[0] & words[1])
    match kind_of(id):
        case "moodle":
            # Moodle numbers groups apart from people, and writes both numbers alike.
            return share_a_word
        case "row":
            return bool({*lookup.by_letters(each).common} & {*lookup.by_letters(person).common})
        case "student":
            # A column called `id` may hold a form's own numbers.
            return share_a_word or not (each.email and person.email)
    return True


def _is_only_a_bots_name(each: Identity, person: Person) -> bool:
    """Tell whether a course system's person is named like a bot that has another author."""
    is_bot = person.origin in ("submit", "entries") and bool(person.author and ids_of(each))
    return is_bot and not spellings.same_letters(person.author) & {*lookup.by_letters(each).common}


def _are_both_typed(each: Identity, person: Person) -> bool:
    """Tell whether the organiser typed both names, and so means two people if they differ."""
    is_typed = each.name_quality >= NameQuality.FULL and not ids_of(each)
    return is_typed and person.origin == "list" and not ids_of(person)
