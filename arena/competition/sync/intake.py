"""File what has been put into `entries/`, and notice what has been taken out of it."""

import filecmp
import functools
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.common import times
from arena.common.text import one_line, safe_name
from arena.competition import filing
from arena.competition.entry_folder import EntryFolder
from arena.competition.filing import StoredFiles
from arena.competition.roster import changes, matching, people
from arena.competition.roster.identity import Identity
from arena.competition.roster.lookup import names_of
from arena.competition.roster.matching import Match
from arena.competition.roster.people import Roster
from arena.competition.sync import adoption, passed_uploads
from arena.config.competitions import CONFIG, ENTRIES
from arena.entries import sources
from arena.entries.entry import MAX_NAME_CHARACTERS, name_key, tidy_name
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import EntryRecord, NameQuality, Person, Submission
from arena.store.labels import Label
from arena.store.plan import HandIn
from arena.store.run_folder import RESULTS, SITE


class HeldFile(NamedTuple):
    """A file or folder in `entries/` that the roster knows."""

    path: Path
    key: str
    hash: str


class Arrival(NamedTuple):
    """A bot that has come to `entries/` by hand or by `arena submit`."""

    path: Path
    files: StoredFiles
    label: Label | None
    """The label that describes these very files, if there is one."""

    @property
    def name(self) -> str:
        own = self.files.manifest.name or tidy_name(sources.default_name(self.path))
        return one_line(self.label.name if self.label else own, MAX_NAME_CHARACTERS)

    @property
    def author(self) -> str:
        return one_line(self.label.author) if self.label else self.files.manifest.author

    def as_submission(self) -> Submission:
        source = one_line(f"{ENTRIES}/{self.path.name}", 1000)
        if not self.label:
            return self.files.as_submission("entries", HandIn("", source, times.now().isoformat()))
        hand_in = HandIn("", source, self.label.hand_in.submitted)
        kind = adoption.source_of(replace(self.label, exported=""))
        return self.files.as_submission(kind, hand_in)


def take_in(db: CompetitionDatabase, folder: EntryFolder) -> list[HeldFile]:
    """Bring the roster up to date with the folder, and return whose each of its files is."""
    private = {(db.competition / name).resolve() for name in (CONFIG, RESULTS, SITE, ".git")}
    store = functools.cache(functools.partial(filing.store_path, db, private=private))
    # Read and store the files first, since the site can't write during the transaction.
    finder = _EntryFinder(Roster(db), folder)
    present = [path for path in folder.present if finder.find(path) or not folder.is_example(path)]
    hashes = {path: finder.known_hash(path) or store(path).hash for path in present}
    to_adopt = [
        path for path, label in folder.labels.items() if label.person and not finder.find(path)
    ]
    for backup in (each for path in to_adopt for each in folder.backups(path)):
        store(backup)
    with people.changing(db) as roster:
        adoption.adopt(roster, folder, to_adopt, store)
        passed_uploads.adopt_filed(roster)
        finder = _EntryFinder(roster, folder)
        held, unknown = [], []
        for path in present:
            entry = finder.find(path)
            if entry and _is_known(roster, entry, hashes[path]):
                held.append(HeldFile(path, entry.key, hashes[path]))
                continue
            label = folder.labels.get(path)
            arrival = Arrival(
                path, store(path), label if label and label.hash == hashes[path] else None
            )
            if entry and (entrant := roster.entrant_for(entry)).is_current:
                held.append(receive(roster, entrant, arrival))
            else:
                unknown.append(arrival)
        held += receive_unknown(roster, unknown, {each.key for each in held})
        for path in to_adopt:
            if entry := finder.find(path):
                adoption.keep_backups(roster, entry.key, folder.backups(path), store, "replaced")
        for file in [each for each in held if _was_submitted(roster, each)]:
            adoption.keep_backups(roster, file.key, folder.backups(file.path), store, "submit")
        _note_presence(roster, held)
    return held


def receive(roster: Roster, person: Person, arrival: Arrival) -> HeldFile:
    """File a bot for this person or their team, unless those files count already."""
    entrant, new = roster.entrant_of(person), arrival.as_submission()
    counted = roster.counted(entrant.entry)
    if not (counted and counted.hash == new.hash):
        filing.file_submission(roster, person, new)
        how = "`arena submit` filed" if new.source == "submit" else "found"
        roster.db.record("", f"{how} {new.hand_in.source}, with the hash {new.hash}", entrant.name)
    if entrant.origin in ("submit", "entries") and not entrant.is_team:
        # The row stands for a bot and no known person, so it follows the bot's own name.
        roster.update(entrant, author=arrival.author)
        is_fixed = entrant.name_quality == NameQuality.CHOSEN
        is_suffixed = entrant.name.startswith(f"{arrival.name} (")
        if not (is_fixed or is_suffixed) and roster.is_free(arrival.name, entrant.id):
            changes.set_name(roster, entrant, arrival.name, entrant.name_quality, "")
    return HeldFile(arrival.path, roster.people[entrant.id].entry, new.hash)


def receive_unknown(roster: Roster, arrivals: list[Arrival], playing: set[str]) -> list[HeldFile]:
    """File bots that are in nobody's place. `playing` has the keys of the entries that are there.

    A bot goes to the person who has its name, its file's name or its author's, unless they have an
    entry there already. Any other bot gets a row of its own.
    """
    uses, held = Counter(name_key(each.name) for each in arrivals), []
    for arrival, match in zip(arrivals, find_owners(roster, arrivals), strict=True):
        has_namesake = uses[name_key(arrival.name)] > 1
        owner = match.person or (None if has_namesake else _find_bot_row(roster, arrival))
        if not owner or roster.entrant_of(owner).entry in playing:
            doubts = [match.person] if match.person else match.doubts
            owner = _add_row(roster, arrival, has_namesake, doubts)
        held.append(receive(roster, owner, arrival))
        playing.add(held[-1].key)
    return held


def find_owners(roster: Roster, arrivals: list[Arrival]) -> list[Match]:
    """Match bots to known people. If a bot's name and its author lead to two, that is a doubt."""
    if not arrivals:
        return []
    known = [person for person in roster.participants() if person.origin in ("list", "import")]
    short, stems = NameQuality.SHORT, [sources.default_name(each.path) for each in arrivals]
    names = [
        Identity(a.name, short, other_names=(s,)) for a, s in zip(arrivals, stems, strict=True)
    ]
    authors = [Identity(each.author, short) for each in arrivals]
    matches = []
    for both in zip(matching.match(known, authors), matching.match(known, names), strict=True):
        found = [each.person for each in both if each.person]
        if len({roster.entrant_of(person).id for person in found}) == 1:
            matches.append(Match(found[0]))
        else:
            doubts = {person.id: person for each in both for person in found or each.doubts}
            matches.append(Match(doubts=list(doubts.values())))
    return matches


class _EntryFinder:
    """Finds the entry that a path in `entries/` belongs to."""

    def __init__(self, roster: Roster, folder: EntryFolder) -> None:
        self._roster, self._folder = roster, folder
        self._by_file: dict[str, str] = {}
        self._by_stem: dict[str, str] = {}
        present = {path.name for path in folder.present}
        for entry in roster.entries.values():
            entrant, stem = roster.entrant_for(entry), sources.strip_suffix(entry.file).casefold()
            if not entry.file or not (
                entry.placed or (entrant.is_current and entrant.entry == entry.key)
            ):
                continue
            self._by_file[entry.file] = entry.key
            # A file beside a zip that is named after its owner is a repair, as one in its place is.
            is_named = stem in {safe_name(name, set()).casefold() for name in names_of(entrant)}
            is_own_zip = is_named and entry.file.endswith(".zip") and bool(entry.placed)
            if entry.file not in present or (is_own_zip and entrant.origin in ("list", "import")):
                self._by_stem[stem] = entry.key

    def find(self, path: Path) -> EntryRecord | None:
        """Go by the label, then by the file's name, and then by that name without its suffix."""
        label = self._folder.labels.get(path)
        key = (label and label.hand_in.entry) or self._by_file.get(path.name)
        if not (key or label):
            key = self._by_stem.get(sources.default_name(path).casefold())
        return self._roster.entries.get(key or "")

    def known_hash(self, path: Path) -> str:
        """Return a file's hash without unpacking it, if it is a copy of the zip that counts."""
        entry = self.find(path)
        counted = entry and self._roster.counted(entry.key)
        stored = counted and filing.find_zip(self._roster.db, counted)
        is_copy = stored and path.is_file() and filecmp.cmp(path, stored, shallow=False)
        return counted.hash if counted and is_copy else ""


def _is_known(roster: Roster, entry: EntryRecord, hash: str) -> bool:
    counted = roster.counted(entry.key)
    return hash in (entry.placed, counted and counted.hash)


def _was_submitted(roster: Roster, file: HeldFile) -> bool:
    """Tell whether a new file is from `arena submit`, which may have replaced unseen ones."""
    counted = roster.counted(file.key)
    is_new = roster.entries[file.key].placed != file.hash
    return is_new and bool(counted and counted.source == "submit" and counted.hash == file.hash)


def _find_bot_row(roster: Roster, arrival: Arrival) -> Person | None:
    """Return the row that an earlier bot of this name made."""
    person = roster.named(arrival.name)
    return person if person and person.origin in ("submit", "entries") else None


def _add_row(roster: Roster, arrival: Arrival, has_namesake: bool, doubts: list[Person]) -> Person:
    stem, label = sources.default_name(arrival.path), arrival.label
    hint = stem if name_key(stem) != name_key(arrival.name) else arrival.path.name
    is_clash = has_namesake or not roster.is_free(arrival.name)
    name = roster.free_name(arrival.name, hint, True) if is_clash else arrival.name
    person = roster.add(
        name,
        author=arrival.author,
        name_quality=NameQuality.SHORT,
        origin="submit" if label and not label.dropped else "entries",
        may_be=tuple(each.id for each in doubts),
    )
    roster.add_entry(person, label.hand_in.entry if label else "")
    return roster.people[person.id]


def _note_presence(roster: Roster, held: list[HeldFile]) -> None:
    """Store which entries are in the folder. One that somebody has deleted is withdrawn."""
    by_key: dict[str, HeldFile] = {}
    for file in held:
        counted = roster.counted(file.key)
        if file.key not in by_key or (counted and counted.hash == file.hash):
            by_key[file.key] = file
    for entry in list(roster.entries.values()):
        entrant, counted = roster.entrant_for(entry), roster.counted(entry.key)
        if found := by_key.get(entry.key):
            roster.put(replace(entry, file=found.path.name, placed=found.hash, taken_out=False))
        elif entry.placed:
            was_deleted = roster.should_play(entry) and counted and counted.hash == entry.placed
            roster.put(replace(entry, placed="", taken_out=bool(was_deleted)))
            if was_deleted:
                roster.db.record(
                    "", f"{one_line(entry.file)} was taken out of {ENTRIES}/", entrant.name
                )
