"""Write each entrant's counted submission and its label into `entries/`, and take out the rest."""

from collections import defaultdict
from pathlib import Path

from arena.common.text import one_line, safe_name
from arena.competition import filing
from arena.competition.entry_folder import EntryFolder
from arena.competition.roster import people, table
from arena.competition.roster.people import Roster
from arena.competition.sync.intake import HeldFile
from arena.config.competitions import ENTRIES
from arena.entries import sources
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import EntryRecord, Submission
from arena.store.labels import INVITED, Label
from arena.store.plan import HandIn

_MAX_OTHER_NAMES = 100


def write_entries(db: CompetitionDatabase, folder: EntryFolder, held: list[HeldFile]) -> None:
    writer = _Writer(Roster(db), folder, held)
    written = {entry.key: writer.write(entry) for entry in writer.roster.entries.values()}
    with people.changing(db) as roster:
        for key, (file, placed) in written.items():
            roster.update_entry(key, file=file, placed=placed)


class _Writer:
    def __init__(self, roster: Roster, folder: EntryFolder, held: list[HeldFile]) -> None:
        self.roster, self._folder = roster, folder
        self._held: defaultdict[str, list[HeldFile]] = defaultdict(list)
        for file in held:
            self._held[file.key].append(file)
        self._labelled: defaultdict[str, list[Path]] = defaultdict(list)
        by_file = {entry.file: entry.key for entry in roster.entries.values()}
        for path, label in folder.labels.items():
            self._labelled[label.hand_in.entry or by_file.get(path.name, "")].append(path)
        names = (sources.strip_suffix(entry.file) for entry in roster.entries.values())
        self._stems = folder.stems_in_use() | {name.casefold() for name in names}

    def write(self, entry: EntryRecord) -> tuple[str, str]:
        """Make the folder agree with one entry. Return its new `file` and `placed`."""
        folder, held, labelled = self._folder, self._held[entry.key], self._labelled[entry.key]
        entrant, counted = self.roster.entrant_for(entry), self.roster.counted(entry.key)
        path, placed = None, ""
        if counted and self.roster.should_play(entry):
            if not (path := self._place(entry, counted)):
                return entry.file, entry.placed
            placed = counted.hash
        elif counted and entrant.is_current and entrant.entry == entry.key:
            # The label of a withdrawn entry stays, so that entrants.csv keeps its row.
            paths = [*(each.path for each in held), *labelled]
            if paths and not (entry.taken_out and entrant.origin == "entries"):
                folder.relabel(path := paths[0], self._label(entry, counted, path))
        for each in held:
            if not (placed and each.path == path):
                folder.take_out(each.path)
        for other in labelled:
            if other != path:
                folder.drop_label(other)
        return path.name if path else entry.file, placed

    def _place(self, entry: EntryRecord, counted: Submission) -> Path | None:
        """Write the counted files unless they are there. Return None if they have been lost."""
        for each in self._held[entry.key]:
            if each.hash == counted.hash:
                self._folder.relabel(each.path, self._label(entry, counted, each.path))
                return each.path
        if not (stored := filing.find_zip(self.roster.db, counted)):
            return None
        target = self._choose_path(entry)
        self._folder.put(stored, target, self._label(entry, counted, target))
        return target

    def _choose_path(self, entry: EntryRecord) -> Path:
        """Return the path of the entry's zip: the one that it has had, or one named after it."""
        folder, name = self._folder, self.roster.entrant_for(entry).name
        own, labelled = [each.path for each in self._held[entry.key]], self._labelled[entry.key]
        for path in [*labelled, folder.path / entry.file] if entry.file else labelled:
            stem = sources.default_name(path)
            target = folder.path / f"{stem}.zip"
            fits = target == path or stem.casefold() == safe_name(name, set()).casefold()
            is_free = not target.exists() and (target in labelled or target not in folder.labels)
            if fits and (target in own or is_free):
                return target
        return folder.path / f"{safe_name(name, self._stems)}.zip"

    def _label(self, entry: EntryRecord, counted: Submission, path: Path) -> Label:
        roster, entrant = self.roster, self.roster.entrant_for(entry)
        members, imported = roster.members(entrant), roster.last_import(entrant)
        # An organiser's repair keeps the time and the lateness of what was handed in.
        own = [s for s in roster.submissions(entry.key) if s.accepted and s.source != "entries"]
        handed_in = own[-1] if own else counted
        source = handed_in.hand_in.source if handed_in.source == "import" else ""
        hand_in = HandIn(
            table.course_id(roster, entrant),
            source or one_line(f"{ENTRIES}/{path.name}", 1000),
            handed_in.hand_in.submitted,
            handed_in.hand_in.late,
            entry.key,
        )
        # An old name that is now somebody else's must not lead their submissions here.
        others = [
            name
            for each in (entrant, *(member for member in members if not member.withdrawn))
            for name in (each.name, *each.other_names)
            if name != entrant.name and roster.is_free(name, each.id)
        ]
        is_known = entrant.origin in ("list", "import")
        return Label(
            entrant.name,
            # A public page shows the author, so a team's is not its members.
            entrant.author or (entrant.name if entrant.is_team else ""),
            counted.hash,
            hand_in,
            person=(imported.sender if imported else "") or (INVITED if is_known else ""),
            exported=imported.hash if imported else "",
            order=imported.order if imported else 0,
            problem=counted.problem,
            on_site=counted.source == "site",
            dated=imported.dated if imported else 0,
            other_names=tuple(others[:_MAX_OTHER_NAMES]),
            withdrawn=entrant.withdrawn,
            dropped=counted.source == "entries",
        )
