"""Make teams of the groups that a download names."""

from arena.common.text import join_words, one_line
from arena.competition.lms.download import Attempt
from arena.competition.roster import changes, identity
from arena.competition.roster.people import Roster
from arena.store.competition_records import Person

_MAX_TEAM_NAME = 70


def form_team(
    roster: Roster, attempt: Attempt, ids: list[int], names_all_members: bool, by: str
) -> Person:
    """Put the attempt's people, who have these ids, in one team. Return whom to file it for.

    A team that the organiser made stays as it is, and so does every team once a final is called.
    """
    senders = [roster.people[id] for id in dict.fromkeys(ids)]
    teams = [roster.people[id] for id in dict.fromkeys(p.team for p in senders if p.team)]
    if roster.db.final() or any(person.is_team for person in senders):
        return senders[0]
    if own := [team for team in teams if team.origin == "list"]:
        return _join(roster, own[0], [person for person in senders if not person.team], by)
    if attempt.group:
        team = changes.find_or_add_team(roster, identity.plain_name(attempt.group), "import")
        return _join(roster, team, [person for person in senders if not person.team], by)
    members = {member.id for team in teams for member in roster.members(team)}
    is_as_known = (len(teams) == 1 and members == {*ids}) or (not teams and len(senders) == 1)
    if not names_all_members or is_as_known or _is_outdated(roster, attempt, senders):
        return senders[0]
    for team in teams:
        _dissolve(roster, team, next(p for p in senders if p.team == team.id), by)
    if len(senders) == 1:
        return senders[0]
    name = roster.free_name(one_line(join_words([p.name for p in senders], 3), _MAX_TEAM_NAME))
    return _join(roster, roster.add(name, is_team=True, origin="import"), senders, by)


def _join(roster: Roster, team: Person, people: list[Person], by: str) -> Person:
    for person in people:
        changes.join_team(roster, by, team, person)
    return team


def _is_outdated(roster: Roster, attempt: Attempt, senders: list[Person]) -> bool:
    known = (roster.last_import(roster.entrant_of(person)) for person in senders)
    return any(each and each.order > attempt.order for each in known)


def _dissolve(roster: Roster, team: Person, heir: Person, by: str) -> None:
    """End a team. Its entry, with its history and its games, goes to one of its members."""
    for entry in roster.entries_of(team):
        if entry.owner == team.id:
            roster.update_entry(entry.key, owner=heir.id)
    changes.take_over_uploads(roster, team, heir)
    for member in roster.members(team):
        changes.leave_team(roster, by, member)
        if team.withdrawn:
            roster.update(member, withdrawn=True)
