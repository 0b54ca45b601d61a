"""Hand a packed bot in to a competition's folder, for `arena submit --to DIR`.

An entrant on a shared drive or in a git checkout can't open the organiser's roster. So the labels
decide whose entry a bot replaces, and without the roster the bot is left in `entries/` with its
label. The organiser's next command then files it, with the time that the label has.
"""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.common import times
from arena.common.errors import InputError
from arena.common.text import safe_name
from arena.competition import entry_folder, filing, sync
from arena.competition.entry_folder import EntryFolder
from arena.competition.roster import people
from arena.competition.roster.people import Roster
from arena.competition.sync import intake
from arena.config import entry_loading
from arena.config.competitions import ENTRIES
from arena.entries import sources
from arena.entries.entry import Manifest, is_reserved, name_key
from arena.host.os import is_own_file
from arena.store.competition_database import can_open
from arena.store.competition_records import EntryRecord
from arena.store.labels import Label
from arena.store.plan import HandIn


class Filed(NamedTuple):
    path: Path
    backups: list[Path]
    name: str = ""
    """The name that the entry plays under."""


class _Place(NamedTuple):
    target: Path
    label: Label
    earlier: list[Path]
    """The files that the bot replaces."""


def hand_in(
    packed: Path, name: str, manifest: Manifest, competition: Path, take_over: bool
) -> Filed:
    """Store a submitted entry under the name that the entrant chose, or that the roster has."""
    if is_reserved(name):
        raise InputError(f"The name {name} is a built-in bot's. Choose another with --name.")
    if can_open(competition):
        return _file_on_roster(packed, name, manifest, competition, take_over)
    with entry_folder.locked(competition):
        folder = EntryFolder(competition)
        target, label, earlier = _choose_place(folder, packed, name, manifest, take_over)
        before = folder.labels.get(target)
        if before and before.hash == label.hash == sources.digest(target):
            label = replace(label, hand_in=before.hand_in)
        backups = folder.put(packed, target, label)
        for path in earlier:
            if path != target:
                backups.append(folder.take_out(path))
                folder.drop_label(path)
        return Filed(target, backups, label.name)


def _file_on_roster(
    packed: Path, name: str, manifest: Manifest, competition: Path, take_over: bool
) -> Filed:
    with sync.open_roster(competition) as db:
        folder = EntryFolder(competition)
        target, label, earlier = _choose_place(folder, packed, name, manifest, take_over)
        old_backups = {each for path in earlier for each in folder.backups(path)}
        arrival = intake.Arrival(target, filing.store_path(db, packed), label)
        with people.changing(db) as roster:
            entry = _file(roster, arrival)
            entrant = roster.entrant_for(entry)
        for path in earlier:
            if folder.is_example(path) and path not in folder.labels:
                folder.take_out(path)
    folder = EntryFolder(competition)
    path = next(path for path, each in folder.labels.items() if each.hand_in.entry == entry.key)
    backups = [each for old in earlier for each in folder.backups(old) if each not in old_backups]
    return Filed(path, backups, entrant.name)


def _file(roster: Roster, arrival: intake.Arrival) -> EntryRecord:
    """File a submitted bot, unless its sender is withdrawn. Call this in a transaction."""
    if arrival.label and (entry := roster.entries.get(arrival.label.hand_in.entry)):
        key = intake.receive(roster, roster.entrant_for(entry), arrival).key
        senders = [roster.entrant_for(entry)]
    else:
        senders = [each.person for each in intake.find_owners(roster, [arrival]) if each.person]
        playing = {each.key for each in roster.entries.values() if each.placed}
        key = intake.receive_unknown(roster, [arrival], playing)[0].key
    entrant = roster.entrant_for(entry := roster.entries[key])
    for person in (*senders, entrant):
        if person.withdrawn:
            raise _withdrawn(person.name)
    if not entry.file and entrant.origin == "submit":
        roster.update_entry(key, file=arrival.path.name)
    roster.update_entry(key, taken_out=False)
    return roster.entries[key]


def _choose_place(
    folder: EntryFolder, packed: Path, name: str, manifest: Manifest, take_over: bool
) -> _Place:
    known = {path: _describe(folder, path) for path in (*folder.labels, *folder.present)}
    own = _find_own(folder, known, name, manifest.author, take_over)
    # A label with a key or a person is the roster's, and gives the entry its name.
    before = next((known[p] for p in own if known[p].hand_in.entry or known[p].person), None)
    if own and (before or manifest.name):
        target = folder.path / f"{sources.default_name(own[0])}.zip"
    elif manifest.name:
        target = folder.path / f"{safe_name(name, folder.stems_in_use())}.zip"
    else:
        # With no name in a bot.yaml, the file's name is the bot's.
        target = next((path for path in own if path.suffix == ".zip"), folder.path / f"{name}.zip")
    if target not in own and (target.exists() or (target in known and known[target].person)):
        if not (before or manifest.name):
            raise InputError(f"{target} is another bot's file. Choose a name with --name.")
        target = folder.path / f"{safe_name(name, folder.stems_in_use())}.zip"
    label = _describe_new(before, name, manifest.author, target, sources.digest(packed))
    return _Place(target, label, [path for path in own if path in folder.present])


def _find_own(
    folder: EntryFolder, known: dict[Path, Label], name: str, author: str, take_over: bool
) -> list[Path]:
    """Find the entries that a bot replaces, by its name or its author. Raise if it may not."""
    by_name = [path for path, each in known.items() if name_key(each.name) == name_key(name)]
    by_name = by_name or [path for path, each in known.items() if _is_called(each, name)]
    by_author = [path for path, each in known.items() if each.person and _is_called(each, author)]
    own = by_name or (by_author if len(by_author) == 1 else [])
    for path in own:
        if known[path].withdrawn:
            raise _withdrawn(known[path].name)
        if path in folder.present and path not in by_author and not take_over:
            _require_same_author(path, known[path], author)
    return own


def _describe_new(before: Label | None, name: str, author: str, target: Path, hash: str) -> Label:
    """Return the label of a submitted bot. It keeps what the roster wrote into the old one."""
    label = before or Label(name, author, "", HandIn())
    if not label.person:
        is_renamed = name_key(label.name) != name_key(name)
        label = replace(label, name=label.name if is_renamed else name, author=author)
    source, now = f"{ENTRIES}/{target.name}", times.now().isoformat()
    hand_in = HandIn(label.hand_in.id, source, now, entry=label.hand_in.entry)
    return replace(
        label, hash=hash, hand_in=hand_in, problem="", dated=0, on_site=False, dropped=False
    )


def _describe(folder: EntryFolder, path: Path) -> Label:
    """Return an entry's label, with the bot's own name and author unless the roster gave those."""
    label = folder.labels.get(path)
    if label and (label.person or label.hand_in.entry or path not in folder.present):
        return label
    manifest = entry_loading.identify(path)
    return Label(manifest.name, manifest.author, "", HandIn())


def _is_called(label: Label, name: str) -> bool:
    return bool(name) and name_key(name) in map(name_key, (label.name, *label.other_names))


def _require_same_author(path: Path, earlier: Label, author: str) -> None:
    """Refuse to replace another author's entry. An entry with no author may gain one later."""
    if not (name_key(earlier.author) == name_key(author) if earlier.author else is_own_file(path)):
        holder = earlier.author or "someone who gave no author"
        raise InputError(
            f"The name {earlier.name} is taken by {holder} ({path}). "
            "Choose another with --name. If that entry is yours, give its author with --author, or "
            "add --take-over."
        )


def _withdrawn(name: str) -> InputError:
    return InputError(
        f"The organiser has withdrawn {name}, so nothing was submitted. Ask them why."
    )
