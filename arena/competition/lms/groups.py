"""Make teams of the groups that a download names."""

from arena.common.text import join_words, one_line
from arena.competition.lms.download import Attempt
from arena.competition.roster import identity, teams
from arena.competition.roster.people import Roster
from arena.store.competition_records import Person

_MAX_TEAM_NAME = 70


def form_team(
    roster: Roster, attempt: Attempt, ids: list[int], names_all_members: bool, by: str
) -> None:
    """Put the people of a group's attempt, who have these ids, in one team.

    A team that the organiser made loses no member, and no team changes once a final is called.
    """
    senders = [person for id in dict.fromkeys(ids) if not (person := roster.people[id]).removed]
    if not (attempt.group or names_all_members) or not senders or roster.db.final():
        return
    if any(person.is_team for person in senders):
        return
    known = [roster.people[id] for id in dict.fromkeys(p.team for p in senders if p.team)]
    if own := [team for team in known if team.origin == "list"]:
        _add_members(roster, own[0], senders, by)
    elif attempt.group and not known:
        name = identity.plain_name(attempt.group)
        _add_members(roster, teams.find_or_add(roster, name, "import"), senders, by)
    elif names_all_members and _has_changed(roster, attempt, senders, known):
        for team in known:
            # The last to leave takes the team's entry, so that its games go on.
            for member in sorted(roster.members(team), key=lambda each: each.id in ids):
                teams.leave(roster, by, member)
        if len(senders) > 1:
            name = one_line(join_words([person.name for person in senders], 3), _MAX_TEAM_NAME)
            team = roster.add(roster.free_name(name), is_team=True, origin="import")
            _add_members(roster, team, senders, by)


def _add_members(roster: Roster, team: Person, people: list[Person], by: str) -> None:
    for person in people:
        if not roster.people[person.id].team:
            teams.join(roster, by, team, person)


def _has_changed(
    roster: Roster, attempt: Attempt, senders: list[Person], known: list[Person]
) -> bool:
    """Tell whether these people are not one entrant yet, and this attempt is their newest."""
    members = [member.id for team in known for member in roster.members(team)]
    if len(known) < 2 and sorted(members or [senders[0].id]) == sorted(p.id for p in senders):
        return False
    imports = (roster.last_import(roster.entrant_of(person)) for person in senders)
    return not any(each and each.order > attempt.order for each in imports)
