"""List the roster as a table with a row for each person. The site's class.csv builds on it."""

from typing import Literal, NamedTuple

from arena.common.text import one_line
from arena.competition.roster import identity
from arena.competition.roster.people import Roster, timestamp
from arena.config.competitions import ENTRIES
from arena.entries.entry import name_key
from arena.store.competition_records import Person, Submission
from arena.store.run_folder import SITE

Status = Literal["entered", "no entry", "unusable", "unmatched", "withdrawn"]
_COLUMNS = (
    "name id email team status submitted source hash file invited note arena_id all_ids".split()
)
_HISTORY_COLUMNS = "name submitted source late hash counts file".split()


class RosterRow(NamedTuple):
    person: Person
    entrant: Person
    """The person's team, or else the person."""
    id: str
    status: Status
    counted: Submission | None
    may_be: list[Person]
    is_invited: bool
    file: str
    """Where the entry is, if it is in play."""

    @property
    def team(self) -> str:
        return self.entrant.name if self.entrant.is_team else ""

    @property
    def note(self) -> str:
        return f"may be {' or '.join(each.name for each in self.may_be)}" if self.may_be else ""


def list_rows(roster: Roster) -> list[RosterRow]:
    """Return a row for each person, and for each team that has no members, by name."""
    people = roster.participants()
    has_list = any(person.origin == "list" for person in people)
    rows = [_build_row(roster, p, has_list) for p in people if not roster.members(p)]
    return sorted(rows, key=lambda row: name_key(row.person.name))


def course_id(roster: Roster, entrant: Person) -> str:
    """Return the entrant's `main_id`, or else what their last download had in its place."""
    imported = roster.last_import(entrant)
    return identity.main_id(entrant) or (imported.hand_in.id if imported else "")


def people_csv(rows: list[RosterRow]) -> list[list[str]]:
    """Return the table of `arena roster`, with its header."""
    table = [_COLUMNS]
    for row in rows:
        person, counted = row.person, row.counted
        entry = [counted.hand_in.submitted, counted.source, counted.hash] if counted else [""] * 3
        more = [
            row.file,
            str(row.is_invited),
            row.note,
            str(person.id),
            " ".join(identity.shown_ids(person)),
        ]
        table.append([person.name, row.id, person.email, row.team, row.status, *entry, *more])
    return table


def history_csv(roster: Roster) -> list[list[str]]:
    """Return every entrant's submissions, the earliest first, with a header."""
    table = [_HISTORY_COLUMNS]
    entrants = (person for person in roster.current() if person.is_entrant)
    for entrant in sorted(entrants, key=lambda person: name_key(person.name)):
        counted = roster.counted(entrant.entry)
        for each in sorted(roster.history(entrant), key=lambda s: (timestamp(s), s == counted)):
            late = "" if each.hand_in.late is None else str(each.hand_in.late)
            file = f"{SITE}/{each.file}" if each.file else ""
            when, counts = each.hand_in.submitted, str(each == counted)
            table.append([entrant.name, when, each.source, late, each.hash, counts, file])
    return table


def _build_row(roster: Roster, person: Person, has_list: bool) -> RosterRow:
    entrant = roster.entrant_of(person)
    counted = roster.counted(entrant.entry)
    may_be = [other for id in person.may_be if (other := roster.people[id]).is_current]
    is_unowned = person.origin == "entries" or (person.origin == "submit" and has_list)
    status: Status
    if roster.is_withdrawn(person):
        status = "withdrawn"
    elif may_be or (is_unowned and not person.team):
        status = "unmatched"
    elif counted:
        status = "entered" if counted.command else "unusable"
    else:
        status = "no entry"
    id, entry = course_id(roster, person), roster.entries.get(entrant.entry)
    file = one_line(f"{ENTRIES}/{entry.file}", 300) if entry and entry.placed else ""
    return RosterRow(person, entrant, id, status, counted, may_be, roster.has_link(person), file)
