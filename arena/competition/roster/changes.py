"""Rename, merge, group, withdraw, restore and remove people. Each change is recorded.

They change only the database. competition/sync then makes `entries/` agree with it.
"""

from datetime import datetime

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.text import one_line, to_nfc
from arena.competition.roster import identity
from arena.competition.roster.people import Roster
from arena.entries.entry import is_reserved, name_key, name_problem, tidy_name
from arena.store.competition_records import UNCHECKED, NameQuality, Origin, Person

_ORIGINS: tuple[Origin, ...] = ("entries", "submit", "import", "list")
"""From the least that can be known of a person to the most."""
_PERSONAL_KINDS = {"canvas", "brightspace", "student", "email"}
"""The kinds of id that no group has."""


def typed_name(text: str) -> str:
    """Tidy a name that the organiser typed, and raise InputError if it can't name a bot."""
    name = tidy_name(" ".join(to_nfc(text).split()))
    if problem := name_problem(name):
        raise InputError(f"Nothing was changed: {problem}")
    return name


def better_origin(one: Origin, other: Origin) -> Origin:
    return max(one, other, key=_ORIGINS.index)


def set_name(roster: Roster, person: Person, name: str, quality: NameQuality, by: str) -> Person:
    """Give a person a free name, and keep the old one for matching."""
    person = roster.people[person.id]
    known = [person.name, person.author] if person.name_quality else []
    others = _distinct([*person.other_names, *known], name)
    author = name if person.origin in ("list", "import") else person.author
    renamed = roster.update(
        person, name=name, name_quality=quality, other_names=others, author=author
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
    """Make two rows one, with the name of `keep`. Both links work, and the newer entry plays."""
    _require_mergeable(roster, keep, other)
    roster.db.record(by, f"merged {other.name} into this row", keep.name)
    old_team = other.team
    for person in list(roster.people.values()):
        if other.id in (person.id, person.merged_into):
            roster.update(person, merged_into=keep.id, entry="", team=0)
        elif person.team == other.id:
            roster.update(person, team=keep.id)
        elif other.id in person.may_be:
            # That row has turned out to be somebody else, or this very person.
            roster.update(
                person, may_be=tuple({*person.may_be} - {other.id} | {keep.id} - {person.id})
            )
    for entry in [each for each in roster.entries.values() if each.owner == other.id]:
        roster.update_entry(entry.key, owner=keep.id)
    other_names = (*keep.other_names, *other.other_names, *[other.name] * bool(other.name_quality))
    keep = roster.update(
        keep,
        ids=tuple(
            dict.fromkeys([*(identity.ids_of(other) if keep.email else other.ids), *keep.ids])
        ),
        email=keep.email or other.email,
        other_names=_distinct(other_names, keep.name),
        name_quality=NameQuality.CHOSEN if keep.name_quality else keep.name_quality,
        origin=better_origin(keep.origin, other.origin),
        may_be=(),
        is_team=keep.is_team or other.is_team,
        withdrawn=keep.withdrawn or other.withdrawn,
    )
    take_over_uploads(roster, other, roster.entrant_of(keep))
    if old_team and not keep.team:
        join_team(roster, by, roster.people[old_team], keep)
    roster.choose_entry(roster.entrant_of(keep))


def find_or_add_team(roster: Roster, text: str, origin: Origin = "list") -> Person:
    """Return the team of this name. A row that may stand for a group becomes that team."""
    name = typed_name(text)
    renamed = (p for p in roster.current() if p.is_team and name in (p.author, *p.other_names))
    team = roster.named(name) or next(renamed, None)
    kinds = {*map(identity.kind_of, identity.ids_of(team))} if team else set()
    if team and not team.is_team and "canvas" in kinds and team.name_quality == NameQuality.SHORT:
        # Canvas gives a group's name with one member's id. That member keeps the row.
        member = roster.update(team, name=roster.free_name(name, identity.main_id(team), True))
        join_team(roster, "", team := roster.add(name, is_team=True, origin=origin), member)
    elif team and not team.is_team and (team.organiser or team.team or kinds & _PERSONAL_KINDS):
        if origin == "list":
            raise InputError(f"{team.name} is a person. Give the team a name of its own.")
        team = next(renamed, None)
    if not team:
        return roster.add(roster.free_name(name), is_team=True, author=name, origin=origin)
    return roster.update(team, origin=better_origin(team.origin, origin))


def join_team(roster: Roster, by: str, team: Person, person: Person) -> None:
    """Put a person in a team. The newest entry of the team and its members then plays for all."""
    person = roster.people[person.id]
    if person.team == team.id:
        return
    if person.organiser or person.is_team or person.id == team.id:
        what = "an organiser" if person.organiser else "a team"
        raise InputError(f"{person.name} is {what}, and can't be a member of {team.name}.")
    if person.team:
        leave_team(roster, by, person)
    team = roster.update(team, is_team=True, may_be=())
    roster.update(person, team=team.id, entry="")
    take_over_uploads(roster, person, team)
    roster.choose_entry(team)
    roster.db.record(by, f"put them in the team {team.name}", person.name)
    if not team.withdrawn:
        _withdraw_if_empty(roster, by, team)


def leave_team(roster: Roster, by: str, person: Person) -> None:
    """Take a person out of their team. It keeps what was handed in for it."""
    if not person.team:
        raise InputError(f"{person.name} is in no team.")
    team = roster.people[person.team]
    roster.choose_entry(roster.update(person, team=0))
    roster.choose_entry(team)
    roster.db.record(by, f"took them out of the team {team.name}", person.name)
    if not (roster.members(team) or team.link or roster.entries_of(team)):
        roster.update(team, removed=True)


def withdraw(roster: Roster, by: str, person: Person, reason: str = "") -> None:
    """Take an entrant out of play, and hold their unfiled uploads. A member's team plays on."""
    _require_participant(person)
    roster.update(person, withdrawn=True)
    _hold_uploads(roster, person)
    roster.db.record(by, add_reason(reason, "withdrew the entry"), person.name)
    if person.team:
        _withdraw_if_empty(roster, by, roster.people[person.team])


def restore(roster: Roster, by: str, person: Person) -> None:
    """Undo a withdrawal or a removal. Each upload resumes from its previous state."""
    db = roster.db
    if person.removed:
        team = person.team if person.team and roster.people[person.team].is_current else 0
        name = roster.free_name(person.name)
        person = roster.update(person, removed=False, name=name, team=team)
    entrant = roster.entrant_of(roster.update(person, withdrawn=False))
    everyone = roster.members(entrant) if person.is_team else []
    for each in [entrant, *everyone * all(member.withdrawn for member in everyone)]:
        roster.update(each, withdrawn=False)
    if entrant.entry and (entry := roster.entries[entrant.entry]).taken_out:
        roster.update_entry(entry.key, taken_out=False)
    for upload in db.uploads_of(entrant.id):
        if upload.state == "withdrawn":
            check = db.get_check(upload)
            db.put(replace(upload, state="passed" if check and check["ok"] else "waiting"))
    db.record(by, "restored the entry, and allowed uploads again", person.name)


def remove(roster: Roster, by: str, person: Person) -> None:
    """Take a row off the roster. Its link stops working, and `restore` can bring all of it back."""
    for member in roster.members(person):
        roster.choose_entry(roster.update(member, team=0))
    roster.choose_entry(person)
    _hold_uploads(roster, person)
    roster.db.record(by, "removed them from the roster", person.name)
    roster.update(person, removed=True)
    if person.team:
        roster.choose_entry(roster.people[person.team])


def add_reason(reason: str, what: str) -> str:
    return f"{what}: {one_line(reason.strip())}" if reason.strip() else what


def _withdraw_if_empty(roster: Roster, by: str, team: Person) -> None:
    """Withdraw a team once all its members are withdrawn."""
    if all(member.withdrawn for member in roster.members(team)):
        withdraw(roster, by, team)


def _hold_uploads(roster: Roster, person: Person) -> None:
    for upload in roster.db.uploads_of(person.id):
        if upload.state in (*UNCHECKED, "passed"):
            roster.db.put(replace(upload, state="withdrawn"))


def take_over_uploads(roster: Roster, giver: Person, taker: Person) -> None:
    """Move a person's uploads and later deadline to the entrant that they are now part of."""
    db = roster.db
    deadlines = filter(None, (giver.deadline, roster.people[taker.id].deadline))
    roster.update(taker, deadline=max(deadlines, key=datetime.fromisoformat, default=""))
    first = len(db.uploads_of(taker.id)) + 1
    for number, upload in enumerate(db.uploads_of(giver.id), first):
        db.put(replace(upload, person=taker.id, number=number))
        db.record("", f"upload {upload.number} of {giver.name} is now upload {number}", taker.name)


def _require_participant(person: Person) -> None:
    if person.organiser:
        raise InputError(f"{person.name} is an organiser, who has no entry.")


def _require_mergeable(roster: Roster, keep: Person, other: Person) -> None:
    if keep.id == other.id:
        raise InputError(f"Both names are {keep.name}'s. Give two different rows of the roster.")
    if keep.organiser or other.organiser:
        raise InputError("An organiser can't be merged. Remove the row that is not needed.")
    for team, person in ((keep, other), (other, keep)):
        if team.is_team and not person.is_team and (person.team or person.email):
            raise InputError(f"{team.name} is a team. Put {person.name} in it with --team.")
    if keep.team and other.team and keep.team != other.team:
        teams = " and ".join(roster.people[person.team].name for person in (keep, other))
        raise InputError(
            f"They are in different teams, {teams}. First put both in one with --team."
        )


def _distinct(names: list[str] | tuple[str, ...], own: str) -> tuple[str, ...]:
    return tuple({name_key(n): n for n in names if n and name_key(n) != name_key(own)}.values())
