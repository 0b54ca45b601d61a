"""Sync `entries/` with the uploads and withdrawals. It is safe to repeat after a crash."""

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


def sync(db: CompetitionDatabase, store: EntryStore) -> frozenset[str]:
    """Store each entrant's latest accepted upload, and remove or restore withdrawn entries.

    Return the `name_key` of each person who was withdrawn when the sync began.
    """
    people = db.people()
    for person in people:
        if person.withdrawn:
            _take_out(db, store, person)
        else:
            store = _restore(db, store, person)
            _file_latest(db, store, person)
    return withdrawn_keys(people)


def withdrawn_keys(people: list[Person]) -> frozenset[str]:
    return frozenset(name_key(person.name) for person in people if person.withdrawn)


def are_all_withdrawn(plan: Plan, withdrawn: frozenset[str]) -> bool:
    """Tell whether every bot on this ladder is withdrawn. If so, it pauses and keeps its games."""
    bots = [plan.bots[index] for index in plan.active if not plan.bots[index].is_house]
    return all(was_handed_in(bot) and name_key(bot.name) in withdrawn for bot in bots)


def _take_out(db: CompetitionDatabase, store: EntryStore, person: Person) -> None:
    """Move a withdrawn entry aside so it can be restored. Any further files go to `replaced/`."""
    kept = db.withdrawn_entry(person)
    for path in store.find_by_name(person.name):
        store.relabel(path, _build_label(store, person, [path]))
        kept.mkdir(parents=True, exist_ok=True)
        if any(kept.iterdir()):
            store.take_out(path)
        else:
            disk.move(path, kept / path.name)
            del store.present[path]


def _restore(db: CompetitionDatabase, store: EntryStore, person: Person) -> EntryStore:
    """Put back the entry of somebody who was withdrawn, and return the entries as they now are."""
    kept = db.withdrawn_entry(person)
    for path in kept.iterdir() if kept.is_dir() else ():
        target = store.folder / path.name
        if store.find_by_name(person.name) or os.path.lexists(target):
            # The organiser has added a replacement, so move the withdrawn entry to `replaced/`.
            store.present[path] = Manifest(())
            store.take_out(path)
            continue
        if label := store.labels.get(target):
            uploaded = any(upload.is_accepted for upload in db.uploads_of(person.id))
            store.relabel(target, replace(label, on_site=uploaded))
        disk.move(path, target)
        store = EntryStore(db.competition, dry_run=False)
    return store


def _file_latest(db: CompetitionDatabase, store: EntryStore, person: Person) -> None:
    accepted = [each for each in db.uploads_of(person.id) if each.is_accepted]
    for upload in accepted[:-1]:
        if upload.state != "overtaken":
            db.set_state(upload, "overtaken")
    for upload in accepted[-1:]:
        packed, entries = db.packed_path(upload), store.find_by_name(person.name)
        if not packed.exists():
            # The packed zip was deleted. Recheck an unfiled upload; a filed entry keeps playing.
            if upload.state == "passed":
                db.set_state(upload, "waiting")
            return
        in_place = len(entries) == 1 and filecmp.cmp(entries[0], packed, shallow=False)
        label = store.labels.get(entries[0]) if in_place else None
        if upload.state == "passed" and not (label and label.on_site and label.hash == upload.hash):
            _store_upload(store, person, upload, packed)
        if upload.state == "passed" or (upload.state == "overtaken" and in_place):
            db.set_state(upload, "filed")
            if upload.state == "overtaken":
                db.record("", f"upload {upload.number} is back in {ENTRIES}/", person.name)
        elif upload.state == "filed" and not in_place:
            db.set_state(upload, "overtaken")
            what = f"upload {upload.number} was replaced or removed in {ENTRIES}/"
            db.record("", what, person.name)


def _store_upload(store: EntryStore, person: Person, upload: Upload, packed: Path) -> None:
    earlier, key = store.find_by_name(person.name), name_key(person.name)
    own = [*earlier, *(path for path, each in store.labels.items() if name_key(each.name) == key)]
    target = next((path for path in own if path.suffix == ".zip"), None)
    target = target or store.free_path(person.name, own)
    label = _build_label(store, person, own)
    hand_in = HandIn(label.hand_in.id, f"{ENTRIES}/{target.name}", upload.at)
    author = label.author or label.name
    label = replace(label, author=author, hash=upload.hash, hand_in=hand_in, problem="")
    store.put(packed, target, label, earlier)


def _build_label(store: EntryStore, person: Person, own: list[Path]) -> Label:
    """Build the person's label, reusing details of any entry that was not uploaded to the site."""
    label = next(filter(None, map(store.labels.get, own)), None)
    if label is None:
        label = Label(person.name, person.name, "", HandIn())
        for path in own[:1]:
            known, hand_in = store.present[path], HandIn(source=f"{ENTRIES}/{path.name}")
            label = Label(known.name, known.author, sources.digest(path), hand_in)
    return replace(label, person=label.person or INVITED, on_site=True)
