"""Makes a competition's entries what its desk says. Each step can be repeated after a kill."""

import filecmp
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from arena.competition.filing import ENTRIES, Drawer
from arena.entries import sources
from arena.entries.entry import name_key
from arena.store.desk import Desk, Person, Upload
from arena.store.labels import INVITED, Label
from arena.store.plan import HandIn


def bring_up_to_date(desk: Desk, drawer: Drawer, playing: Collection[str]) -> None:
    """`playing` are the entrants on the ladder. A withdrawal ends only when it has shown there."""
    for person in desk.people():
        if person.withdrawn or person.leaving:
            for path in drawer.named(person.name):
                drawer.relabel(path, _label(drawer, person, [path]))
                drawer.take_out(path)
        if person.leaving and name_key(person.name) not in map(name_key, playing):
            with desk.changing():
                desk.put(person := replace(desk.person(person.id), leaving=False))
        if not person.leaving:
            _file_latest(desk, drawer, person)


def expelled(desk: Desk) -> frozenset[str]:
    """The `name_key` of those who are withdrawn, or on their way out."""
    return frozenset(name_key(p.name) for p in desk.people() if p.withdrawn or p.leaving)


def _file_latest(desk: Desk, drawer: Drawer, person: Person) -> None:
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
        if upload.state == "passed" and not (label and label.on_site):
            _put(drawer, person, upload, packed)
        if upload.state == "passed" or (upload.state == "overtaken" and in_place):
            desk.move(upload, "filed")
        elif upload.state == "filed" and not in_place:
            desk.move(upload, "overtaken")
            what = f"upload {upload.number} was replaced or removed in {ENTRIES}/"
            desk.record("", what, person.name)


def _put(drawer: Drawer, person: Person, upload: Upload, packed: Path) -> None:
    earlier = drawer.named(person.name)
    left = (p for p, each in drawer.labels.items() if name_key(each.name) == name_key(person.name))
    own = [*earlier, *left]
    target = next((path for path in own if path.suffix == ".zip"), None)
    target = target or drawer.free_path(person.name, own)
    label = _label(drawer, person, own)
    hand_in = HandIn(label.hand_in.id, f"{ENTRIES}/{target.name}", upload.at)
    label = replace(label, hash=upload.hash, hand_in=hand_in, problem="")
    drawer.put(packed, target, label, earlier)


def _label(drawer: Drawer, person: Person, own: list[Path]) -> Label:
    """With what is known of the person from any entry of theirs that came another way."""
    label = next(filter(None, map(drawer.labels.get, own)), None)
    if label is None:
        label = Label(person.name, person.name, "", HandIn())
        for path in own[:1]:
            known, given = drawer.present[path], HandIn(source=f"{ENTRIES}/{path.name}")
            label = Label(known.name, known.author or known.name, sources.digest(path), given)
    return replace(label, person=label.person or INVITED, on_site=True)
