"""Carry out `arena roster`. Each function returns a sentence that says what it did."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words
from arena.competition import class_lists, filing, sync
from arena.competition.roster import changes, enrolment, people, questions, teams
from arena.competition.roster.identity import Identity
from arena.competition.roster.people import Roster
from arena.config.competitions import CONFIG
from arena.entries.entry import name_key
from arena.host.os import is_own_file
from arena.store.competition_database import FILE, can_open
from arena.store.competition_records import Person
from arena.store.run_folder import SITE

_BY = "arena roster"


@contextmanager
def editing(competition: Path, dry_run: bool = False) -> Iterator[Roster]:
    """Yield the roster for one transaction, and afterwards make `entries/` agree with it."""
    with sync.open_roster(competition, dry_run) as db, people.changing(db) as roster:
        yield roster


def is_read_only(competition: Path) -> bool:
    """Tell whether this account should only look at a competition's roster.

    That is so if it can't write the roster, or if making one would lock the folder's owner out.
    """
    config, has_roster = competition / CONFIG, os.path.exists(competition / SITE / FILE)
    return (
        config.is_file() and not can_open(competition) and (has_roster or not is_own_file(config))
    )


def read_list(path: Path, progress: Progress) -> list[Identity]:
    """Read a class list, and say what was understood."""
    found = class_lists.read(path)
    names = [each.name for each in found.people]
    # Show both ends, where a title or a total would be.
    shown = [*names[:3], f"{len(names) - 5:,} more", *names[-2:]] if len(names) > 6 else names
    progress.say(
        f"{path.name} has {count(len(found.people), 'person', 'people')}: {join_words(shown)}."
    )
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
    changes.require_no_final(roster)
    kept, merged = roster.find(keep), roster.find(other)
    changes.merge(roster, _BY, kept, merged)
    done = f"{merged.name} is now part of {kept.name}.{_describe_entry(roster, kept)}"
    return f"{done} To undo that: {_restore_command(roster, merged)}"


def set_team(roster: Roster, team: str, name: str) -> str:
    """Put a person in a team. A team of `-` takes them out of theirs."""
    changes.require_no_final(roster)
    if not roster.named(name) and (first := roster.named(team)) and not first.is_team:
        raise InputError(
            f"{first.name} is on the roster. Give the team first, and then the person."
        )
    person = roster.find(name)
    if team.strip() in ("", "-"):
        teams.leave(roster, _BY, person)
        return f"{person.name} has left the team {roster.people[person.team].name}."
    joined = teams.find_or_add(roster, changes.typed_name(team))
    teams.join(roster, _BY, joined, person)
    members = join_words([member.name for member in roster.members(joined)], 20)
    return f"The team {joined.name} is {members}.{_describe_entry(roster, joined)}"


def withdraw(roster: Roster, name: str) -> str:
    changes.require_no_final(roster)
    changes.withdraw(roster, _BY, person := roster.find(name))
    team = roster.entrant_of(person)
    plays_on = "" if team.withdrawn else f" The team {team.name} plays on."
    return f"{person.name} is withdrawn.{plays_on} To undo that: {_restore_command(roster, person)}"


def restore(roster: Roster, name: str) -> str:
    changes.require_no_final(roster)
    gone = [p for p in roster.people.values() if not p.is_current]
    gone = [person for person in gone if name_key(person.name) == name_key(name)]
    current = roster.named(name)
    person = (
        gone[-1] if gone and not (current and roster.is_withdrawn(current)) else roster.find(name)
    )
    if person.is_current and not roster.is_withdrawn(person):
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
        changes.require_no_final(roster)
    changes.remove(roster, _BY, person)
    return f"{person.name} is off the roster. To undo that: {_restore_command(roster, person)}"


def _describe_entry(roster: Roster, person: Person) -> str:
    entrant = roster.entrant_of(person)
    if entrant.withdrawn:
        return f" {entrant.name} is withdrawn."
    if not (counted := roster.counted(entrant.entry)):
        return ""
    when = counted.hand_in.submitted[:16].replace("T", " ")
    return f" The submission of {when} counts, with the hash {counted.hash[:12]}."


def _restore_command(roster: Roster, person: Person) -> str:
    return questions.roster_command(roster, "--restore", person.name)
