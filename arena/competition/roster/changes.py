"""Rename, merge, withdraw, remove and restore people. Each change is recorded.

They change only the database. competition/sync then makes `entries/` agree with it.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.text import one_line, to_nfc
from arena.competition.roster import identity, teams
from arena.competition.roster.people import Roster
from arena.entries.entry import is_reserved, name_key, name_problem, tidy_name
from arena.store.competition_records import UNCHECKED, NameQuality, Person


def typed_name(text: str) -> str:
    """Tidy a name that the organiser typed, and raise InputError if it can't name a bot."""
    name = tidy_name(" ".join(to_nfc(text).split()))
    if problem := name_problem(name):
        raise InputError(f"Nothing was changed: {problem}")
    return name


def require_no_final(roster: Roster) -> None:
    if roster.db.final():
        raise InputError("A final has been called, and fixes the entries. Set it aside first.")


def set_name(roster: Roster, person: Person, name: str, quality: NameQuality, by: str) -> Person:
    """Give a person a free name, and keep the old one for matching."""
    person = roster.people[person.id]
    is_person = person.origin in ("list", "import")
    known = [person.name, person.author if is_person else ""] if person.name_quality else []
    renamed = roster.update(
        person,
        name=name,
        name_quality=quality,
        other_names=_without([*person.other_names, *known], [name]),
        author=name if is_person else person.author,
    )
    if name != person.name:
        roster.db.record(by, f"renamed {person.name}", name)
    return renamed


def rename(roster: Roster, by: str, person: Person, text: str) -> Person:
    name = typed_name(text)
    if is_reserved(name):
        raise InputError(f"The name {name} is a built-in bot's. Choose another.")
    if not roster.is_free(name, person.id):
        raise InputError(
            f"{name} is on the roster already. If that is the same person, use --merge. If not, "
            f"choose another name, such as `{roster.free_name(name)}`."
        )
    return set_name(roster, person, name, NameQuality.CHOSEN, by)


def merge(roster: Roster, by: str, keep: Person, other: Person) -> None:
    """Make two rows one, with the name of `keep`. Both links work, and the newer entry plays.

    The other row stays in the database with its ids and entries, so that `restore` can undo this.
    """
    _require_mergeable(roster, keep, other)
    roster.db.record(by, f"merged {other.name} into this row", keep.name)
    members, had_entry = roster.members(other), bool(roster.entries_of(other))
    for member in members:
        roster.update(member, team=keep.id)
    for id in roster.merged_ids(other):
        roster.update(roster.people[id], merged_into=keep.id, entry="")
    roster.update(other, former_members=tuple(member.id for member in members))
    for person in [each for each in roster.current() if other.id in each.may_be]:
        doubts = {keep.id if id == other.id else id for id in person.may_be}
        roster.update(person, may_be=tuple(sorted(doubts)))
    keep = roster.update(
        keep,
        ids=tuple(
            dict.fromkeys([*(identity.ids_of(other) if keep.email else other.ids), *keep.ids])
        ),
        email=keep.email or other.email,
        other_names=_without([*keep.other_names, *_names(other)], [keep.name]),
        origin=identity.better_origin(keep.origin, other.origin),
        may_be=(),
        is_team=keep.is_team or other.is_team,
        # A withdrawn row with no entry is only an invitation that was a mistake.
        withdrawn=keep.withdrawn or (other.withdrawn and had_entry),
    )
    teams.take_over_uploads(roster, other, roster.entrant_of(keep))
    if other.team and not keep.team:
        teams.join(roster, by, roster.people[other.team], keep)
    roster.choose_entry(roster.entrant_of(keep))


def withdraw(roster: Roster, by: str, person: Person, reason: str = "") -> None:
    """Take an entrant out of play, and hold their unfiled uploads. A member's team plays on."""
    if person.organiser:
        raise InputError(f"{person.name} is an organiser, who has no entry.")
    roster.update(person, withdrawn=True)
    _hold_uploads(roster, person)
    roster.db.record(by, add_reason(reason, "withdrew the entry"), person.name)
    _withdraw_team_if_empty(roster, by, person)


def remove(roster: Roster, by: str, person: Person) -> None:
    """Take a row off the roster. Its link stops working, and `restore` brings all of it back."""
    members = roster.members(person)
    for member in members:
        teams.return_uploads(roster, person, member)
        roster.choose_entry(roster.update(member, team=0))
    if members:
        roster.choose_entry(person)
    _hold_uploads(roster, person)
    roster.db.record(by, "removed them from the roster", person.name)
    roster.update(person, removed=True, former_members=tuple(member.id for member in members))
    if person.team:
        roster.choose_entry(roster.people[person.team])
        _withdraw_team_if_empty(roster, by, person)


def restore(roster: Roster, by: str, person: Person) -> None:
    """Undo a merge, a removal or a withdrawal. Each upload resumes from its previous state."""
    if person.merged_into:
        _separate(roster, by, person)
        return
    if person.removed:
        _bring_back(roster, by, person)
    entrant = roster.entrant_of(roster.update(person, withdrawn=False))
    members = roster.members(entrant)
    if all(member.withdrawn for member in members):
        for member in members:
            roster.update(member, withdrawn=False)
    if members:
        roster.choose_entry(entrant)
    if key := roster.update(entrant, withdrawn=False).entry:
        roster.update_entry(key, taken_out=False)
    for upload in roster.db.uploads_of(entrant.id):
        if upload.state == "withdrawn":
            check = roster.db.get_check(upload)
            roster.db.put(replace(upload, state="passed" if check and check["ok"] else "waiting"))
    name = roster.people[person.id].name
    roster.db.record(by, "restored the entry, and allowed uploads again", name)


def add_reason(reason: str, what: str) -> str:
    return f"{what}: {one_line(reason.strip())}" if reason.strip() else what


def _bring_back(roster: Roster, by: str, person: Person) -> None:
    """Make a removed or merged row a current one, in its team or with its members."""
    team = person.team if person.team and roster.people[person.team].is_current else 0
    name = roster.free_name(person.name)
    roster.update(person, removed=False, merged_into=0, name=name, team=team, former_members=())
    for member in (roster.people[id] for id in person.former_members):
        if member.is_current and member.team in (0, person.merged_into):
            teams.join(roster, by, person, roster.update(member, team=0))


def _separate(roster: Roster, by: str, other: Person) -> None:
    """Undo a merge. What has been handed in since goes by its id, or else to the kept row."""
    keep, own = roster.people[other.merged_into], identity.ids_of(other)
    roster.update(
        keep,
        ids=tuple(id for id in keep.ids if id not in own),
        email="" if keep.email == other.email else keep.email,
        other_names=_without(keep.other_names, _names(other)),
    )
    since = [each for each in roster.history(keep) if each.person == keep.id]
    _bring_back(roster, by, other)
    others = {entry.key for entry in roster.entries_of(other)}
    roster.move_submissions([s for s in since if s.sender in own and s.entry not in others], other)
    roster.move_submissions([s for s in since if s.sender not in own and s.entry in others], keep)
    if roster.entrant_of(other) != roster.entrant_of(keep):
        teams.return_uploads(roster, roster.entrant_of(keep), other)
    for person in (keep, other):
        roster.choose_entry(roster.entrant_of(person))
    roster.db.record(by, f"undid the merge with {keep.name}", roster.people[other.id].name)


def _withdraw_team_if_empty(roster: Roster, by: str, member: Person) -> None:
    team = roster.people.get(member.team)
    if team and not team.withdrawn and all(each.withdrawn for each in roster.members(team)):
        withdraw(roster, by, team)


def _hold_uploads(roster: Roster, person: Person) -> None:
    for upload in roster.db.uploads_of(person.id):
        if upload.state in (*UNCHECKED, "passed"):
            roster.db.put(replace(upload, state="withdrawn"))


def _require_mergeable(roster: Roster, keep: Person, other: Person) -> None:
    if keep.id == other.id:
        raise InputError(f"Both names are {keep.name}'s. Give two different rows of the roster.")
    if keep.organiser or other.organiser:
        raise InputError("An organiser can't be merged. Remove the row that is not needed.")
    for team, person in ((keep, other), (other, keep)):
        if team.is_team and not person.is_team and (person.team or person.email):
            raise InputError(f"{team.name} is a team. Put {person.name} in it with --team.")
    if keep.team and other.team and keep.team != other.team:
        names = " and ".join(roster.people[person.team].name for person in (keep, other))
        raise InputError(
            f"They are in different teams, {names}. First put both in one with --team."
        )


def _names(person: Person) -> list[str]:
    return [person.name, *person.other_names] if person.name_quality else []


def _without(names: Iterable[str], unwanted: Iterable[str]) -> tuple[str, ...]:
    """Return the names that are not unwanted, each once."""
    keys = {"", *map(name_key, unwanted)}
    return tuple({name_key(name): name for name in names if name_key(name) not in keys}.values())
