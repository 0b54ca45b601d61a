"""Hold a competition's people, teams, entries and submissions in memory, and store each change."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from arena.common.errors import InputError, did_you_mean
from arena.common.text import join_words, one_line
from arena.competition.roster import identity
from arena.entries.entry import MAX_NAME_CHARACTERS, is_reserved, name_key
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import EntryRecord, Person, Submission

_MAX_SUFFIX_CHARACTERS = 24


@contextmanager
def changing(db: CompetitionDatabase) -> Iterator["Roster"]:
    """Yield the roster as it is now. All changes in the block are one transaction."""
    with db.transaction():
        yield Roster(db)


class Roster:
    def __init__(self, db: CompetitionDatabase) -> None:
        self.db = db
        self.people: dict[int, Person] = {}
        """Every row by its id, even those that were merged or removed."""
        self.entries: dict[str, EntryRecord] = {}
        self._by_name: dict[str, int] = {}
        self._members: defaultdict[int, set[int]] = defaultdict(set)
        self._merged: defaultdict[int, set[int]] = defaultdict(set)
        self._owned: defaultdict[int, set[str]] = defaultdict(set)
        self._submissions: defaultdict[str, dict[int, Submission]] = defaultdict(dict)
        for rows in (db.people(), db.entries(), db.submissions()):
            for row in rows:
                self._index(row)

    def put(self, row: Person | EntryRecord | Submission) -> None:
        if self._index(row) != row:
            self.db.put(row)

    def update(self, person: Person, **changes: Any) -> Person:
        """Change these fields of a person's row, which may have changed since it was read."""
        self.put(changed := replace(self.people[person.id], **changes))
        return changed

    def update_entry(self, key: str, **changes: Any) -> None:
        self.put(replace(self.entries[key], **changes))

    def add(self, name: str, **fields: Any) -> Person:
        """Add a person or a team. The name must be free."""
        self.put(person := Person(len(self.people) + 1, name, **fields))
        return person

    def add_entry(self, owner: Person, key: str = "") -> EntryRecord:
        """Give an entrant their first entry, with this key if it is free."""
        stem = key or name_key(owner.name)
        keys = itertools.chain([stem], (f"{stem}#{n}" for n in itertools.count(2)))
        key = next(each for each in keys if each not in self.entries)
        self.put(entry := EntryRecord(len(self.entries) + 1, key, owner.id))
        if not self.people[owner.id].team:
            self.update(owner, entry=key)
        return entry

    def move_submissions(self, submissions: list[Submission], owner: Person) -> None:
        """Put these submissions into an entry that this very row owns."""
        for each in submissions:
            key = max(self._owned[owner.id], default="") or self.add_entry(owner).key
            del self._submissions[each.entry][each.id]
            self.put(replace(each, entry=key, person=owner.id))

    def free_name(self, name: str, id: str = "", namesake: bool = False, owner: int = 0) -> str:
        """Return this name, with an id or else a number in brackets if it is not unique.

        The person with the id `owner` may have it already. A `namesake` always gets their id.
        """
        ids = [one_line(id, _MAX_SUFFIX_CHARACTERS)] * (id not in ("", name))
        ends = (f" ({suffix})" for suffix in itertools.chain(ids, itertools.count(2)))
        suffixed = (name[: MAX_NAME_CHARACTERS - len(end)] + end for end in ends)
        options = itertools.chain([] if namesake and ids else [name], suffixed)
        return next(each for each in options if self.is_free(each, owner) and not is_reserved(each))

    def is_free(self, name: str, owner: int = 0) -> bool:
        return self._by_name.get(name_key(name), owner) == owner

    def named(self, name: str) -> Person | None:
        return self.people.get(self._by_name.get(name_key(name), 0))

    def find(self, text: str) -> Person:
        """Return whom the organiser means by a name, an email address or an id. Raise if nobody."""
        if person := self.named(text):
            return person
        current, key = self.current(), name_key(text)
        holders = [p for p in current if key in map(identity.value_of, identity.ids_of(p))]
        if len(holders) == 1:
            return holders[0]
        if holders:
            names = join_words([person.name for person in holders])
            raise InputError(f"`{one_line(text)}` fits {names}. Give one of those names.")
        hint = did_you_mean(text, [person.name for person in current]) or " Check its spelling."
        raise InputError(f"Nobody on the roster is called `{one_line(text)}`.{hint}")

    def current(self) -> list[Person]:
        return [person for person in self.people.values() if person.is_current]

    def participants(self) -> list[Person]:
        """Return the current people and teams, without the organisers."""
        return [person for person in self.current() if not person.organiser]

    def members(self, team: Person) -> list[Person]:
        return [self.people[id] for id in sorted(self._members[team.id])]

    def entrant_of(self, person: Person) -> Person:
        """Return the current row of the person's team, or else of the person."""
        person = self.current_row(person.id)
        return self.people[person.team] if person.team else person

    def current_row(self, id: int) -> Person:
        """Return the person with this id, or the one whom they have been merged into."""
        return self.people[self.people[id].merged_into or id]

    def is_withdrawn(self, person: Person) -> bool:
        """Tell whether the person or their team is withdrawn, or their entry has been deleted."""
        entrant = self.entrant_of(person)
        entry = self.entries.get(entrant.entry)
        return person.withdrawn or entrant.withdrawn or bool(entry and entry.taken_out)

    def entrant_for(self, entry: EntryRecord) -> Person:
        return self.entrant_of(self.people[entry.owner])

    def merged_ids(self, person: Person) -> list[int]:
        """Return the person's id, and those of the rows that were merged into theirs."""
        return [person.id, *sorted(self._merged[person.id])]

    def has_link(self, person: Person) -> bool:
        return any(self.people[id].link for id in self.merged_ids(person))

    def entries_of(self, entrant: Person) -> list[EntryRecord]:
        """Return the entries of an entrant and its members, of which one is in play."""
        owners = [id for each in (entrant, *self.members(entrant)) for id in self.merged_ids(each)]
        return [self.entries[key] for key in sorted(k for id in owners for k in self._owned[id])]

    def submissions(self, key: str) -> list[Submission]:
        """Return an entry's submissions, in the order in which they were filed."""
        return [each for _, each in sorted(self._submissions[key].items())]

    def history(self, entrant: Person) -> list[Submission]:
        """Return all of an entrant's submissions, in the order in which they were filed."""
        own = (each for entry in self.entries_of(entrant) for each in self.submissions(entry.key))
        return sorted(own, key=lambda each: each.id)

    def counted(self, key: str) -> Submission | None:
        """Return the submission that counts for the entry with this key."""
        return next((each for each in reversed(self.submissions(key)) if each.accepted), None)

    def last_import(self, entrant: Person) -> Submission | None:
        """Return the last imported submission that was accepted, even if it no longer counts."""
        latest_first = reversed(self.history(entrant))
        return next((s for s in latest_first if s.accepted and s.source == "import"), None)

    def should_play(self, entry: EntryRecord) -> bool:
        """Tell whether an entry belongs in `entries/`."""
        entrant = self.entrant_for(entry)
        is_own = entrant.entry == entry.key and self.current_row(entry.owner).is_current
        return is_own and entrant.is_current and not (entrant.withdrawn or entry.taken_out)

    def withdrawn_keys(self) -> frozenset[str]:
        """Return the keys of the entries that the organiser has taken out of play on the roster."""
        entries = self.entries.values()
        return frozenset(
            e.key for e in entries if not self.should_play(replace(e, taken_out=False))
        )

    def choose_entry(self, entrant: Person) -> None:
        """Put the entry in play whose submission is the newest, of those that are fit to play."""
        entrant, fitness = self.people[entrant.id], {}
        for entry in self.entries_of(entrant):
            # A withdrawn member brings no entry into a team.
            is_barred = self.current_row(entry.owner).withdrawn and not entrant.withdrawn
            if (counted := self.counted(entry.key)) and (
                entry.key == entrant.entry or not is_barred
            ):
                fitness[counted] = not entry.taken_out, bool(counted.command)
        fittest = [each for each in fitness if fitness[each] == max(fitness.values())]
        self.update(entrant, entry=_newest(fittest).entry if fittest else "")

    def _index(self, row: Person | EntryRecord | Submission) -> object:
        """Hold a row in memory, and return the one that it replaces."""
        if isinstance(row, Submission):
            earlier = self._submissions[row.entry].get(row.id)
            self._submissions[row.entry][row.id] = row
            return earlier
        if isinstance(row, EntryRecord):
            if entry := self.entries.get(row.key):
                self._owned[entry.owner].discard(row.key)
            self.entries[row.key] = row
            self._owned[row.owner].add(row.key)
            return entry
        if (person := self.people.get(row.id)) and person.is_current:
            del self._by_name[name_key(person.name)]
            self._members[person.team].discard(row.id)
        self._merged[person.merged_into if person else 0].discard(row.id)
        self._merged[row.merged_into].add(row.id)
        self.people[row.id] = row
        if row.is_current:
            self._by_name[name_key(row.name)] = row.id
            self._members[row.team].add(row.id)
        return person


def _newest(submissions: list[Submission]) -> Submission:
    """Choose by the best evidence that all have, since filing may be long after handing in."""
    if all(each.has_canvas_order for each in submissions):
        return max(submissions, key=lambda each: (each.order, each.id))
    if all(each.dated and not each.order for each in submissions):
        return max(submissions, key=lambda each: (each.dated, each.id))
    return max(submissions, key=lambda each: (timestamp(each), each.id))


def timestamp(submission: Submission) -> float:
    """Return when a submission was handed in. A time with no zone is taken as this machine's."""
    submitted = submission.hand_in.submitted
    return datetime.fromisoformat(submitted).timestamp() if submitted else 0
