"""Keeps `entries/` in step with the uploads and withdrawals. Safe to repeat after a crash."""

import filecmp
import os
from pathlib import Path

from msgspec.structs import replace

from arena.common import disk
from arena.competition.entry_store import EntryStore, was_handed_in
from arena.config.competitions import ENTRIES
from arena.entries import sources
from arena.entries.entry import Manifest, name_key
from arena.store.competition_database import CompetitionDatabase, Person, Upload
from arena.store.labels import INVITED, Label
from arena.store.plan import HandIn, Plan


def bring_up_to_date(desk: CompetitionDatabase, drawer: EntryStore) -> frozenset[str]:
    """File each entrant's latest accepted upload, and take out or restore withdrawn entries.

    Returns the `name_key` of those who are withdrawn, as it found them.
    """
    people = desk.people()
    for person in people:
        if person.withdrawn:
            _take_out(desk, drawer, person)
        else:
            drawer = _restore(desk, drawer, person)
            _file_latest(desk, drawer, person)
    return expelled(people)


def expelled(people: list[Person]) -> frozenset[str]:
    """Return the `name_key` of those who are withdrawn."""
    return frozenset(name_key(person.name) for person in people if person.withdrawn)


def all_withdrawn(plan: Plan, withdrawn: frozenset[str]) -> bool:
    """Tell whether every bot on this ladder is withdrawn. It then waits, with all its games."""
    bots = [plan.bots[place] for place in plan.active if not plan.bots[place].is_house]
    return all(was_handed_in(bot) and name_key(bot.name) in withdrawn for bot in bots)


def _take_out(desk: CompetitionDatabase, drawer: EntryStore, person: Person) -> None:
    """Keep the entry for the day that they are allowed again. Later files go to `replaced/`."""
    kept = desk.withdrawn_entry(person)
    for path in drawer.named(person.name):
        drawer.relabel(path, _label(drawer, person, [path]))
        kept.mkdir(parents=True, exist_ok=True)
        if any(kept.iterdir()):
            drawer.take_out(path)
        else:
            disk.move(path, kept / path.name)
            del drawer.present[path]


def _restore(desk: CompetitionDatabase, drawer: EntryStore, person: Person) -> EntryStore:
    """Put back the entry of somebody who was withdrawn, and return the entries as they now are."""
    kept = desk.withdrawn_entry(person)
    for path in kept.iterdir() if kept.is_dir() else ():
        target = drawer.folder / path.name
        if drawer.named(person.name) or os.path.lexists(target):
            # The organiser has put another file in its place, and that one counts.
            drawer.present[path] = Manifest(())
            drawer.take_out(path)
            continue
        if label := drawer.labels.get(target):
            uploaded = any(upload.is_good for upload in desk.uploads_of(person.id))
            drawer.relabel(target, replace(label, on_site=uploaded))
        disk.move(path, target)
        drawer = EntryStore(desk.competition, dry_run=False)
    return drawer


def _file_latest(desk: CompetitionDatabase, drawer: EntryStore, person: Person) -> None:
    good = [each for each in desk.uploads_of(person.id) if each.is_good]
    for upload in good[:-1]:
        if upload.state != "overtaken":
            desk.move(upload, "overtaken")
    for upload in good[-1:]:
        packed, entries = desk.packed(upload), drawer.named(person.name)
        if not packed.exists():
            # Somebody has cleared the disk. An entry that is filed plays on, and holds nobody up.
            if upload.state == "passed":
                desk.move(upload, "waiting")
            return
        in_place = len(entries) == 1 and filecmp.cmp(entries[0], packed, shallow=False)
        label = drawer.labels.get(entries[0]) if in_place else None
        if upload.state == "passed" and not (label and label.on_site and label.hash == upload.hash):
            _put(drawer, person, upload, packed)
        if upload.state == "passed" or (upload.state == "overtaken" and in_place):
            desk.move(upload, "filed")
            if upload.state == "overtaken":
                desk.record("", f"upload {upload.number} is back in {ENTRIES}/", person.name)
        elif upload.state == "filed" and not in_place:
            desk.move(upload, "overtaken")
            what = f"upload {upload.number} was replaced or removed in {ENTRIES}/"
            desk.record("", what, person.name)


def _put(drawer: EntryStore, person: Person, upload: Upload, packed: Path) -> None:
    earlier = drawer.named(person.name)
    left = (p for p, each in drawer.labels.items() if name_key(each.name) == name_key(person.name))
    own = [*earlier, *left]
    target = next((path for path in own if path.suffix == ".zip"), None)
    target = target or drawer.free_path(person.name, own)
    label = _label(drawer, person, own)
    hand_in = HandIn(label.hand_in.id, f"{ENTRIES}/{target.name}", upload.at)
    label = replace(label, hash=upload.hash, hand_in=hand_in, problem="")
    drawer.put(packed, target, label, earlier)


def _label(drawer: EntryStore, person: Person, own: list[Path]) -> Label:
    """With what is known of the person from any entry of theirs that came another way."""
    label = next(filter(None, map(drawer.labels.get, own)), None)
    if label is None:
        label = Label(person.name, person.name, "", HandIn())
        for path in own[:1]:
            known, given = drawer.present[path], HandIn(source=f"{ENTRIES}/{path.name}")
            label = Label(known.name, known.author or known.name, sources.digest(path), given)
    return replace(label, person=label.person or INVITED, on_site=True)
