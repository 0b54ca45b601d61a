"""Carry out `arena roster`. Each function returns a sentence that says what it did."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from arena.common import shell
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words
from arena.competition import class_lists, filing, sync
from arena.competition.roster import changes, enrolment, people
from arena.competition.roster.identity import Identity
from arena.competition.roster.people import Roster
from arena.entries.entry import name_key
from arena.store.competition_records import Person

_BY = "arena roster"


@contextmanager
def editing(competition: Path) -> Iterator[Roster]:
    """Yield the roster for one transaction, and afterwards make `entries/` agree with it."""
    with sync.open_roster(competition) as db, people.changing(db) as roster:
        yield roster


def read_list(path: Path, progress: Progress) -> list[Identity]:
    """Read a class list, and say what was understood."""
    found = class_lists.read(path)
    names = join_words([each.name for each in found.people], 4)
    progress.say(f"{path.name} has {count(len(found.people), 'person', 'people')}: {names}.")
    progress.say(f"Read as: {'; '.join(found.columns)}.")
    if found.skipped:
        progress.say(f"Passed over: {join_words([f'`{line}`' for line in found.skipped])}.")
    return found.people


def add(roster: Roster, listed: Sequence[Identity], add_doubtful: bool, progress: Progress) -> str:
    enrolled = enrolment.add_list(roster, listed, add_doubtful, _BY, progress)
    known = {each.id for each in enrolled if each.match.person}
    new = {each.id for each in enrolled} - known
    return f"{len(new):,} added, and {len(known):,} on the roster already."


def rename(roster: Roster, old: str, new: str) -> str:
    person = roster.find(old)
    return f"{person.name} is now {changes.rename(roster, _BY, person, new).name}."


def merge(roster: Roster, keep: str, other: str) -> str:
    enrolment.require_no_final(roster)
    kept, merged = roster.find(keep), roster.find(other)
    changes.merge(roster, _BY, kept, merged)
    return f"{merged.name} is now part of {kept.name}.{_describe_entry(roster, kept)}"


def set_team(roster: Roster, team: str, name: str) -> str:
    """Put a person in a team. A team of `-` takes them out of theirs."""
    enrolment.require_no_final(roster)
    person = roster.find(name)
    if team.strip() in ("", "-"):
        changes.leave_team(roster, _BY, person)
        return f"{person.name} has left the team {roster.people[person.team].name}."
    joined = changes.find_or_add_team(roster, team)
    changes.join_team(roster, _BY, joined, person)
    members = join_words([member.name for member in roster.members(joined)], 20)
    return f"The team {joined.name} is {members}.{_describe_entry(roster, joined)}"


def withdraw(roster: Roster, name: str) -> str:
    enrolment.require_no_final(roster)
    changes.withdraw(roster, _BY, person := roster.find(name))
    team = roster.entrant_of(person)
    plays_on = f" The team {team.name} plays on." * (not team.withdrawn)
    return f"{person.name} is withdrawn.{plays_on} To undo that: {_restore_command(roster, person)}"


def restore(roster: Roster, name: str) -> str:
    enrolment.require_no_final(roster)
    removed = [
        p for p in roster.people.values() if p.removed and name_key(p.name) == name_key(name)
    ]
    current = roster.named(name)
    person = (
        removed[-1] if removed and not (current and _is_out(roster, current)) else roster.find(name)
    )
    if not (person.removed or _is_out(roster, person)):
        return f"{person.name} is not withdrawn, so nothing was changed."
    changes.restore(roster, _BY, person)
    entrant = roster.entrant_of(person)
    if (counted := roster.counted(entrant.entry)) and not filing.find_zip(roster.db, counted):
        raise InputError(
            f"arena has no copy of {entrant.name}'s entry, which an earlier release filed. Put it "
            f"back as entries/{roster.entries[entrant.entry].file}, or import it again first."
        )
    return f"{roster.people[person.id].name} is back.{_describe_entry(roster, person)}"


def remove(roster: Roster, name: str) -> str:
    person = roster.find(name)
    if roster.entries_of(person) or roster.members(person) or roster.db.uploads_of(person.id):
        enrolment.require_no_final(roster)
    changes.remove(roster, _BY, person)
    return f"{person.name} is off the roster. To undo that: {_restore_command(roster, person)}"


def _is_out(roster: Roster, person: Person) -> bool:
    entrant = roster.entrant_of(person)
    entry = roster.entries.get(entrant.entry)
    return person.withdrawn or entrant.withdrawn or bool(entry and entry.taken_out)


def _describe_entry(roster: Roster, person: Person) -> str:
    entrant = roster.entrant_of(person)
    if entrant.withdrawn:
        return f" {entrant.name} is withdrawn."
    if not (counted := roster.counted(entrant.entry)):
        return ""
    when = counted.hand_in.submitted[:16].replace("T", " ")
    return f" The submission of {when} counts, with the hash {counted.hash[:12]}."


def _restore_command(roster: Roster, person: Person) -> str:
    return shell.format_command("arena", "roster", roster.db.competition, "--restore", person.name)
