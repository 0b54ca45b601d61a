"""Make teams, and move people into and out of them."""

from datetime import datetime

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.competition.roster import identity
from arena.competition.roster.people import Roster
from arena.store.competition_records import NameQuality, Origin, Person, Upload


def find_or_add(roster: Roster, name: str, origin: Origin = "list") -> Person:
    """Return the team of this name. A row that may stand for a group becomes that team."""
    renamed = (p for p in roster.current() if p.is_team and name in (p.author, *p.other_names))
    team = roster.named(name) or next(renamed, None)
    if team and not team.is_team:
        kinds = {identity.kind_of(id) for id in identity.ids_of(team)}
        if "canvas" in kinds and team.name_quality == NameQuality.SHORT and not team.team:
            # Canvas gives a group's name with one member's id. That member keeps the row.
            member = roster.update(team, name=roster.free_name(name, identity.main_id(team), True))
            join(roster, "", team := roster.add(name, is_team=True, origin=origin), member)
        elif team.organiser or team.team or kinds & identity.PERSONAL_KINDS:
            if origin == "list":
                raise InputError(f"{team.name} is a person. Give the team a name of its own.")
            team = next(renamed, None)
    if not team:
        return roster.add(roster.free_name(name), is_team=True, author=name, origin=origin)
    return roster.update(team, origin=identity.better_origin(team.origin, origin))


def join(roster: Roster, by: str, team: Person, person: Person) -> None:
    """Put a person in a team. The newest entry of the team and its members then plays for all."""
    person, team = roster.people[person.id], roster.people[team.id]
    if person.team == team.id:
        return
    if person.id == team.id:
        raise InputError(f"{team.name} can't be a member of itself. Give the team, then a person.")
    if person.organiser or person.is_team:
        what = "an organiser" if person.organiser else "a team"
        raise InputError(f"{person.name} is {what}, and can't be a member of {team.name}.")
    if person.team:
        leave(roster, by, person)
    stood_alone = team.stood_alone or not team.is_team
    roster.update(team, is_team=True, stood_alone=stood_alone, may_be=())
    roster.update(person, team=team.id, entry="")
    take_over_uploads(roster, person, team)
    roster.choose_entry(team)
    roster.db.record(by, f"put them in the team {team.name}", person.name)


def leave(roster: Roster, by: str, person: Person) -> None:
    """Take a person out of their team, with what they handed in before they joined.

    The team keeps what was handed in for it. Its last member ends it and takes that too, unless
    the team has a link, or was on the roster before it had members.
    """
    if not person.team:
        raise InputError(f"{person.name} is in no team.")
    team = roster.people[person.team]
    roster.update(person, team=0)
    return_uploads(roster, team, person)
    own = roster.merged_ids(person)
    if roster.members(team) or team.stood_alone or roster.has_link(team):
        roster.move_submissions(
            [each for each in roster.history(team) if each.person in own], person
        )
    roster.db.record(by, f"took them out of the team {team.name}", person.name)
    if not roster.members(team):
        if team.stood_alone or roster.has_link(team):
            roster.update(team, is_team=not team.stood_alone)
        else:
            _hand_over(roster, team, person)
    roster.choose_entry(team)
    roster.choose_entry(person)


def take_over_uploads(roster: Roster, giver: Person, taker: Person) -> None:
    """Move a person's uploads and later deadline to the entrant that they are now part of."""
    deadlines = filter(None, (roster.people[each.id].deadline for each in (giver, taker)))
    roster.update(taker, deadline=max(deadlines, key=datetime.fromisoformat, default=""))
    for upload in roster.db.uploads_of(giver.id):
        _move_upload(roster, replace(upload, earlier=(*upload.earlier, giver.id)), taker)


def return_uploads(roster: Roster, taker: Person, giver: Person) -> None:
    """Give back the uploads that `take_over_uploads` took from this person."""
    for upload in roster.db.uploads_of(taker.id):
        if giver.id in upload.earlier:
            earlier = upload.earlier[: upload.earlier.index(giver.id)]
            _move_upload(roster, replace(upload, earlier=earlier), roster.people[giver.id])


def _move_upload(roster: Roster, upload: Upload, to: Person) -> None:
    db, number = roster.db, roster.db.next_upload_number(to.id)
    db.put(replace(upload, person=to.id, number=number))
    what = f"upload {upload.number} of {roster.people[upload.person].name} is now upload {number}"
    db.record("", what, to.name)


def _hand_over(roster: Roster, team: Person, heir: Person) -> None:
    """End a team, and give its entries, with their history and their games, to one person."""
    entries = roster.entries_of(team)
    for entry in entries:
        roster.update_entry(entry.key, owner=heir.id)
    take_over_uploads(roster, team, heir)
    if entries and team.withdrawn:
        roster.update(heir, withdrawn=True)
    roster.update(team, removed=True)
