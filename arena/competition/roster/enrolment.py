"""Put the people of a class list or a download on the roster, without adding anybody twice."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from arena.common import shell
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words
from arena.competition.roster import changes, identity, matching
from arena.competition.roster.identity import Identity, ids_of
from arena.competition.roster.matching import Match
from arena.competition.roster.people import Roster
from arena.entries.entry import name_key
from arena.store.competition_records import NameQuality, Origin, Person

_MAX_QUESTIONS = 20


class Enrolled(NamedTuple):
    given: Identity
    match: Match
    id: int
    """The id of their row on the roster."""


def find(roster: Roster, identities: Sequence[Identity]) -> list[tuple[Identity, Match]]:
    """Tidy and match each identity. One that is repeated gets the same Match."""
    merged = {name_key(p.name): p.merged_into for p in roster.people.values() if p.merged_into}
    tidied = [
        dataclasses.replace(each, name=roster.people[merged[name_key(each.name)]].name)
        if name_key(each.name) in merged and roster.is_free(each.name) and not ids_of(each)
        else each
        for each in identity.tidy(identities)
    ]
    keys = [(name_key(each.name), ids_of(each) or each.team) for each in tidied]
    unique = dict(zip(keys, tidied, strict=True))
    found = matching.match(roster.participants(), [*unique.values()])
    matches = dict(zip(unique, found, strict=True))
    return [(each, matches[key]) for each, key in zip(tidied, keys, strict=True)]


def enrol(
    roster: Roster, found: Sequence[tuple[Identity, Match]], origin: Origin, by: str
) -> list[Enrolled]:
    """Add those who were not found, and store what is new about the others."""
    ids: dict[int, int] = {}
    for each, match in found:
        if id(match) not in ids:
            person = _learn(roster, match.person, each, origin, by) if match.person else None
            person = person or _add(roster, each, origin, by)
            if origin == "list" or match.doubts:
                doubts = tuple(other.id for other in match.doubts if origin != "list")
                roster.update(person, may_be=doubts)
            ids[id(match)] = person.id
    return [Enrolled(each, match, ids[id(match)]) for each, match in found]


def add_list(
    roster: Roster, identities: Sequence[Identity], add_doubtful: bool, by: str, progress: Progress
) -> list[Enrolled]:
    """Add a class list and its teams. Unless `add_doubtful` is set, refuse it over any doubt."""
    found = find(roster, number_namesakes(identities))
    if not add_doubtful:
        _refuse_doubts(roster, [(each, match) for each, match in found if match.doubts])
    enrolled = enrol(roster, found, "list", by)
    for each in enrolled:
        person = roster.people[each.id]
        if each.given.team and name_key(each.given.team) != name_key(person.name):
            team = changes.find_or_add_team(roster, identity.plain_name(each.given.team))
            if person.team != team.id:
                require_no_final(roster)
                changes.join_team(roster, by, team, person)
    _report(roster, enrolled, progress)
    return enrolled


def require_no_final(roster: Roster) -> None:
    if roster.db.final():
        raise InputError("A final has been called, and fixes the entries. Set it aside first.")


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


def ask_about(roster: Roster, people: Sequence[Person]) -> str:
    """Return a question about each of these who may be somebody else, with a command for yes."""
    pairs = {
        (person.name, other.name): None
        for person in people
        for other in (roster.people[id] for id in person.may_be)
        if other.is_current
    }
    questions = [
        f"  Is {name} the same as {other}? If so: {_merge_command(roster, other, name)}"
        for name, other in pairs
    ]
    heading = "arena can't tell who these are, so each has a row of its own, marked `unmatched`."
    return f"{heading}\n{_shorten(questions)}" if questions else ""


def _shorten(questions: list[str]) -> str:
    more = [f"  And {len(questions) - _MAX_QUESTIONS} more."] * (len(questions) > _MAX_QUESTIONS)
    return "\n".join([*questions[:_MAX_QUESTIONS], *more])


def _merge_command(roster: Roster, keep: str, other: str) -> str:
    return shell.format_command("arena", "roster", roster.db.competition, "--merge", keep, other)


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


def _learn(roster: Roster, person: Person, each: Identity, origin: Origin, by: str) -> Person:
    person = roster.people[person.id]
    email = (each.email or person.email) if origin == "list" else (person.email or each.email)
    own = identity.make_ids(email=email.casefold())
    ids = tuple(id for id in dict.fromkeys([*ids_of(person), *ids_of(each)]) if id not in own)
    origin = changes.better_origin(person.origin, origin)
    person = roster.update(person, ids=ids, email=email, origin=origin)
    if each.name_quality > person.name_quality and each.name != person.name:
        name = _free_name(roster, each, person.id)
        person = changes.set_name(roster, person, name, each.name_quality, by)
        person = roster.update(person, author=each.name)
    return person


def _free_name(roster: Roster, each: Identity, owner: int = 0) -> str:
    files = (identity.value_of(id) for id in each.ids if identity.kind_of(id) == "file")
    id = identity.main_id(each) or next(files, "") * each.has_namesake
    return roster.free_name(each.name, id, each.has_namesake, owner)


def _refuse_doubts(roster: Roster, doubtful: list[tuple[Identity, Match]]) -> None:
    if not doubtful:
        return
    others = [person for _, match in doubtful for person in match.doubts]
    if any(person.name_quality == NameQuality.ANONYMOUS for person in others):
        raise InputError(
            "Nothing was changed: the roster has anonymous hand-ins, and arena can't tell whose "
            "they are. Once the course system shows the names, import its download again, and then "
            "give this list."
        )
    questions = []
    for each, match in doubtful:
        given = each.name + f" <{each.email}>" * bool(each.email)
        names = " or ".join(person.name for person in match.doubts)
        if match.person:
            command = _merge_command(roster, match.doubts[0].name, match.person.name)
            questions.append(f"  {given} is {match.person.name}. Also {names}? If so: {command}")
        else:
            questions.append(f"  Is {given} the same as {names}?")
    raise InputError(
        "Nothing was changed: arena can't tell whether these are on the roster already.\n"
        f"{_shorten(questions)}\n"
        "For the same person, write the roster's name in your list, or correct the roster's with "
        "`arena roster --rename`. If all who are left are different people, add --add-doubtful."
    )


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
