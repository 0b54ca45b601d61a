"""Put the people of a class list or a download on the roster, without adding anybody twice."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from arena.common.progress import Progress
from arena.common.text import count, join_words
from arena.competition.roster import changes, identity, matching, questions, teams
from arena.competition.roster.identity import Identity, ids_of
from arena.competition.roster.matching import Match
from arena.competition.roster.people import Roster
from arena.entries.entry import name_key
from arena.store.competition_records import Origin, Person


class Enrolled(NamedTuple):
    given: Identity
    match: Match
    id: int
    """The id of their row on the roster."""


def find(roster: Roster, identities: Sequence[Identity]) -> list[tuple[Identity, Match]]:
    """Tidy and match each identity. One that is repeated gets the same Match."""
    tidied = _follow_merges(roster, identity.tidy(identities))
    keys = [(name_key(each.name), ids_of(each) or each.team) for each in tidied]
    unique = dict(zip(keys, tidied, strict=True))
    found = matching.match(roster.participants(), [*unique.values()])
    _find_removed(roster, dict(zip(found, unique.values(), strict=True)))
    matches = dict(zip(unique, found, strict=True))
    return [(each, matches[key]) for each, key in zip(tidied, keys, strict=True)]


def enrol(
    roster: Roster, found: Sequence[tuple[Identity, Match]], origin: Origin, by: str
) -> list[Enrolled]:
    """Add those who were not found, and store what is new about the others."""
    ids: dict[Match, int] = {}
    for each, match in found:
        if match in ids:
            continue
        person = match.person or _add(roster, each, origin, by)
        ids[match] = person.id
        if match.person and not person.removed:
            _learn(roster, roster.people[person.id], each, origin, by)
        if origin == "list":
            roster.update(person, may_be=())
        elif match.doubts:
            roster.update(person, may_be=tuple(other.id for other in match.doubts))
    return [Enrolled(each, match, ids[match]) for each, match in found]


def add_list(
    roster: Roster, identities: Sequence[Identity], add_doubtful: bool, by: str, progress: Progress
) -> list[Enrolled]:
    """Add a class list and its teams, and return its people who have not been removed.

    Unless `add_doubtful` is set, any doubt refuses the whole list.
    """
    found = find(roster, number_namesakes(identities))
    if not add_doubtful:
        questions.refuse_doubts(roster, found)
    everyone = enrol(roster, found, "list", by)
    if removed := [
        roster.people[each.id].name for each in everyone if roster.people[each.id].removed
    ]:
        progress.say(
            f"Removed earlier, and left out until you restore them: {join_words(removed)}."
        )
    enrolled = [each for each in everyone if not roster.people[each.id].removed]
    _form_teams(roster, enrolled, by, progress)
    _report(roster, enrolled, progress)
    return enrolled


def number_namesakes(identities: Sequence[Identity]) -> list[Identity]:
    """Number a name that is typed twice, as `Ann Lee (2)`. The same list gives the same names."""
    typed = [
        each if ids_of(each) else dataclasses.replace(each, name=changes.typed_name(each.name))
        for each in identities
    ]
    uses = Counter(name_key(each.name) for each in typed if not ids_of(each))
    taken, seen, numbered = {*uses}, set(), []
    for each in typed:
        name, key = each.name, name_key(each.name)
        if uses[key] > 1 and not ids_of(each):
            if key in seen:
                options = (f"{each.name} ({number})" for number in itertools.count(2))
                name = changes.typed_name(next(o for o in options if name_key(o) not in taken))
            seen.add(key)
            taken.add(name_key(name))
            each = dataclasses.replace(each, name=name, has_namesake=True)
        numbered.append(each)
    return numbered


def _follow_merges(roster: Roster, identities: list[Identity]) -> list[Identity]:
    """Replace each typed name of a merged row by that of the row that was kept."""
    kept = {
        name_key(person.name): other.name
        for person in roster.people.values()
        if person.merged_into
        and (other := roster.current_row(person.id)).is_current
        and roster.is_free(person.name)
    }
    return [
        each
        if ids_of(each)
        else dataclasses.replace(each, name=kept.get(name_key(each.name), each.name))
        for each in identities
    ]


def _find_removed(roster: Roster, found: dict[Match, Identity]) -> None:
    """Match people with removed rows too, so that the next export does not add them again.

    A name that the organiser types, with no id, is a new person.
    """
    removed = [person for person in roster.people.values() if person.removed]
    exported = {match: each for match, each in found.items() if ids_of(each)}
    for match, old in zip(exported, matching.match(removed, [*exported.values()]), strict=True):
        if not old.person:
            continue
        if match.person:
            # Only the id of a removed entry's owner is surer than the name of a current person.
            is_removed = match.by_name and not old.by_name and bool(old.person.entry)
        else:
            is_removed = not (match.doubts and old.by_name)
        if is_removed:
            match.person, match.doubts, match.by_name = old.person, [], False


def _add(roster: Roster, each: Identity, origin: Origin, by: str) -> Person:
    person = roster.add(
        _free_name(roster, each),
        ids=each.ids,
        email=each.email,
        author=each.name,
        name_quality=each.name_quality,
        origin=origin,
    )
    if origin != "list" or ids_of(each):
        roster.db.record(by, "added them to the roster", person.name)
    return person


def _learn(roster: Roster, person: Person, each: Identity, origin: Origin, by: str) -> None:
    """Store a known person's new ids, a list's address, and a better name."""
    if person.is_team:
        # A group's hand-in may have the id of one member.
        own = [id for id in each.ids if identity.kind_of(id) not in identity.PERSONAL_KINDS]
        each = dataclasses.replace(each, ids=tuple(own), email="")
    email = (each.email or person.email) if origin == "list" else (person.email or each.email)
    known = dict.fromkeys([*ids_of(person), *ids_of(each)])
    ids = tuple(id for id in known if id not in identity.make_ids(email=email.casefold()))
    roster.update(
        person, ids=ids, email=email, origin=identity.better_origin(person.origin, origin)
    )
    # Keep `Ann` for an `ann` that was typed in a hurry, and take `Ann` for a file's `ann`.
    is_as_good = name_key(each.name) == name_key(person.name) and not person.name.islower()
    if each.name_quality > person.name_quality and each.name != person.name and not is_as_good:
        changes.set_name(roster, person, _free_name(roster, each, person.id), each.name_quality, by)
        roster.update(person, author=each.name)


def _free_name(roster: Roster, each: Identity, owner: int = 0) -> str:
    files = [identity.value_of(id) for id in each.ids if identity.kind_of(id) == "file"]
    id = identity.main_id(each) or (files[0] if files and each.has_namesake else "")
    return roster.free_name(each.name, id, each.has_namesake, owner)


def _form_teams(roster: Roster, enrolled: list[Enrolled], by: str, progress: Progress) -> None:
    """Put people in the teams that a list gives. Of two rows for one person, the later counts."""
    moved, left = [], set()
    for id, name in {each.id: each.given.team for each in enrolled if each.given.team}.items():
        person = roster.people[id]
        if name_key(name) == name_key(person.name):
            continue
        if (team := teams.find_or_add(roster, identity.plain_name(name))).id != person.team:
            changes.require_no_final(roster)
            if person.team:
                moved.append(f"{person.name} to {team.name}")
                left.add(person.team)
            teams.join(roster, by, team, person)
    if moved:
        progress.say(f"Moved to another team: {join_words(moved)}.")
    for team in (roster.people[id] for id in sorted(left)):
        if team.is_current and not roster.members(team):
            progress.warn(f"{team.name} has no members left, and stays as an entrant of its own.")


def _report(roster: Roster, enrolled: list[Enrolled], progress: Progress) -> None:
    """Say who was found under another name, and whose entries are still on no list."""
    respelled = [
        f"{each.given.name} is {each.match.person.name}"
        for each in enrolled
        if each.match.person and name_key(each.match.person.name) != name_key(each.given.name)
    ]
    if respelled:
        progress.say(f"On the roster under another name: {join_words(respelled)}.")
    new = [each for each in enrolled if not each.match.person]
    for each in new:
        if each.given.has_namesake and (name := roster.people[each.id].name).endswith(")"):
            progress.warn(f"A name is listed more than once, so one of those people is {name}.")
    unlisted = [p.name for p in roster.participants() if p.origin != "list" and not p.is_team]
    if new and unlisted:
        progress.say(
            f"{count(len(unlisted), 'entry is', 'entries are')} from nobody on a list: "
            f"{join_words(unlisted)}. `arena roster --merge` gives an entry to its owner."
        )
