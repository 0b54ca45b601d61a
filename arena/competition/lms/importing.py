"""Files a class's hand-ins in a competition folder, one entry a person. It runs none of them."""

import dataclasses
import filecmp
import itertools
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, listing, one_line, to_nfc
from arena.competition import entry_store, packing
from arena.competition.entry_store import EntryStore
from arena.competition.lms import exports
from arena.competition.lms.exports import Work
from arena.config import lineup, manifests
from arena.config.competitions import ENTRIES, REPLACED
from arena.entries import archives, contents, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import is_reserved, name_key
from arena.store import labels
from arena.store.labels import Label
from arena.store.plan import HandIn, now

MAX_PEOPLE = 2000
ROOM = 16
"""An export may hold as much as so many entries at their limits."""
_MOST_NAME_CHARACTERS = 50
# A zip rounds its dates down to even seconds.
_ROUNDING_S = 2

Outcome = Literal["added", "replaced", "unchanged", "unusable"]


@dataclass(frozen=True)
class Row:
    outcome: Outcome
    label: Label
    note: str
    """How it runs, or why it can't."""
    held_back: str = ""
    """Why the hand-in was taken for an older one, and not filed. It reads on from "the files"."""


@dataclass(frozen=True)
class Imported:
    form: str
    rows: list[Row]
    remarks: list[str]


def import_class(
    source: Path, competition: Path, dry_run: bool, progress: Progress, allow_older: bool = False
) -> Imported:
    """Files each person's hand-in. One that is older than their entry needs `allow_older`."""
    entry_store.require_competition(competition, "")
    with ExitStack() as held:
        export = _read(source, competition, held)
        progress.say(f"Reading {count(len(export.works), 'hand-in')} ({export.form}).")
        scratch = held.enter_context(tempfile.TemporaryDirectory(prefix="arena-"))
        drawer = held.enter_context(entry_store.opened(competition, dry_run))
        namesakes = Counter(map(_namesake_key, export.works))
        everyone = {_person(work) for work in export.works}
        rows, packed = [], Path(scratch, "entry.zip")
        why_older = None if allow_older else partial(_why_older, drawer, not source.is_dir())
        for work in export.works:
            has_namesake = namesakes[_namesake_key(work)] > 1
            earlier = _entry_of(work, drawer, everyone, has_namesake)
            rows.append(_file(work, drawer, earlier, packed, has_namesake, why_older, progress))
        remarks = [f"{one_line(name)} is nobody's hand-in." for name in export.passed_over]
        remarks += drawer.clear_example()
        for why in dict.fromkeys(row.held_back for row in rows if row.held_back):
            names = listing([row.label.name for row in rows if row.held_back == why], 20)
            progress.warn(
                f"These keep their entries, since their files in {source.name} {why}: {names}. "
                "To file those all the same, import again with --allow-older."
            )
        if len(drawer.present) > lineup.MAX_BOTS:
            progress.warn(f"A run takes {lineup.MAX_BOTS} bots at most. Split the class.")
    return Imported(export.form, sorted(rows, key=lambda row: name_key(row.label.name)), remarks)


def _read(source: Path, competition: Path, held: ExitStack) -> exports.Export:
    source, own = Path(os.path.abspath(source)), competition.resolve()
    if not source.exists():
        raise InputError(f"There is no {source}. Give the zip that you downloaded, or a folder.")
    if not (source.is_dir() or archives.is_archive(source.name)):
        raise InputError(
            f"{source} is no zip, tar archive or folder. Unpack it, and give its folder."
        )
    if source.resolve() in (own, own / ENTRIES, own / REPLACED):
        raise InputError(f"{source} is the competition's own. Give a folder of hand-ins.")
    try:
        members = sources.list_unchecked(source, held, {own}, ROOM)
    except BrokenEntry as error:
        raise InputError(f"{source.name} can't be imported: {error}") from None
    members = [_legible(m) for m in members if not (m.ignored and source.resolve() / m.path == own)]
    top = {member.path.lower() for member in members}
    if top & {*contents.MANIFESTS} or (".git" in top and exports.is_one_bot(members)):
        raise InputError(
            f"{source} is one bot, not a class. Give the folder above it, or use `arena submit`."
        )
    earlier = [label.hand_in for label in labels.all_in(own / ENTRIES).values()]
    export = exports.sort(sources.default_name(source), members, earlier)
    if not export.works:
        raise InputError(f"{source} holds no hand-in. Give one with a file or folder a person.")
    if len(export.works) > MAX_PEOPLE:
        raise InputError(f"{source} passes the limit of {MAX_PEOPLE:,} people. Split it.")
    return export


def _entry_of(
    work: Work, drawer: EntryStore, everyone: set[str], has_namesake: bool
) -> Path | None:
    """The person's own, be it filed or withdrawn. No id ever leads to another id's entry."""
    name = _namesake_key(work)
    known = {label.person: path for path, label in drawer.labels.items() if label.person}
    if _person(work) in known:
        return known[_person(work)]
    for path, label in [] if has_namesake else drawer.labels.items():
        if label.person == labels.INVITED and name_key(label.name) == name:
            return path
    for person, path in known.items():
        label = drawer.labels[path]
        if (
            exports.by_name_alone(person)
            and exports.by_name_alone(work.person)
            and person not in everyone
        ):
            same_file = to_nfc(label.hand_in.source) == to_nfc(work.source)
            if same_file or (not has_namesake and name_key(label.author) == name):
                return path
    # One that was submitted or dropped in under their name, and names nobody else.
    for path in [] if has_namesake else drawer.named(name):
        if path not in known.values() and name_key(drawer.present[path].author) in ("", name):
            return path
    return None


def _file(
    work: Work,
    drawer: EntryStore,
    earlier: Path | None,
    packed: Path,
    has_namesake: bool,
    why_older: Callable[[Label, Path], str] | None,
    progress: Progress,
) -> Row:
    before = drawer.labels.get(earlier) if earlier else None
    if before and before.on_site:
        return Row("unchanged", before, "What was done on the site stands.")
    keeps_name = before and before.person
    name = before.name if before and keeps_name else _free_name(work, drawer, earlier, has_namesake)
    usable, note, problem = _pack(work, packed, lambda text: progress.warn(f"{name}: {text}"))
    digest = sources.digest(packed)
    hand_in = HandIn(one_line(work.id), one_line(work.source, 1000), now(), work.late)
    label = Label(
        name, _plain_name(work.name), digest, hand_in, _person(work), digest, work.order, problem
    )
    label = replace(label, dated=work.dated, pending=False)
    outcome: Outcome = "replaced" if usable else "unusable"
    if earlier and before and before.pending:
        replacing = [path for path in drawer.named(name) if path != earlier]
        drawer.put(packed, earlier, label, replacing)
        return Row("added" if usable and not replacing else outcome, label, note)
    if earlier and before and why_older and (why := why_older(label, earlier)):
        return Row("unchanged", before, f"The files {why}.", held_back=why)
    if earlier is None or earlier not in drawer.present:
        if earlier:
            progress.warn(
                f"{name} was taken out, and is in this export. To keep it out, delete {earlier}."
            )
        drawer.put(packed, earlier or drawer.free_path(name), label, [])
        return Row("added" if usable else "unusable", label, note)
    standing = one_line(" ".join(drawer.present[earlier].run))
    if before and before.exported == digest and _was_never_replaced(earlier, drawer):
        progress.warn(f"{name}: an earlier import seems to have been cut short. This completes it.")
    elif before and before.exported == digest:
        # The entry stays as it is, even if it has been mended or submitted anew since.
        label = replace(
            label,
            hash=before.hash,
            hand_in=replace(hand_in, submitted=before.hand_in.submitted),
            order=max(work.order, before.order),
        )
        if before.dated or before.hash != digest:
            label = replace(label, dated=before.dated)
        drawer.relabel(earlier, label)
        return Row("unchanged" if standing else "unusable", label, standing or note)
    if standing and not usable:
        return Row("unusable", label, f"{note} The earlier entry stays.")
    target = earlier if earlier.suffix == ".zip" else drawer.free_path(name, [earlier])
    drawer.put(packed, target, label, [earlier])
    return Row(outcome, label, note)


def _why_older(drawer: EntryStore, from_archive: bool, new: Label, entry: Path) -> str:
    """Says why a hand-in is taken to be older than the person's entry, or returns nothing."""
    before = drawer.labels[entry]
    if new.hash in (before.exported, before.hash):
        return ""
    if new.order and before.order:
        return "are from an earlier hand-in" if new.order < before.order else ""
    if new.dated and before.dated:
        if new.dated < before.dated:
            return "are older than the entry's"
        # Copying a folder makes its files look new, while an archive keeps their dates.
        if new.dated > before.dated and from_archive:
            return ""
    if new.hash and new.hash in map(sources.digest, drawer.backups(entry)):
        return "were replaced before"
    if new.dated and not before.dated and before.hand_in.submitted:
        filed = datetime.fromisoformat(before.hand_in.submitted).timestamp()
        if new.dated + _ROUNDING_S < filed:
            return "are dated before the entry was filed"
    return ""


def _was_never_replaced(entry: Path, drawer: EntryStore) -> bool:
    """Tells whether the label describes files that never arrived.

    Version 0.1.0 wrote a backup, the label and then the zip, and could be stopped in between. An
    entry that somebody has put back by hand is never older than its backup.
    """
    if drawer.labels[entry].pending is not None:
        return False
    untouched = any(
        entry.stat().st_mtime < backup.stat().st_mtime and filecmp.cmp(entry, backup, shallow=False)
        for backup in drawer.backups(entry)
    )
    return untouched and sources.digest(entry) != drawer.labels[entry].hash


def _pack(work: Work, packed: Path, warn: Callable[[str], None]) -> tuple[bool, str, str]:
    """Whether it can be run; how, or why not; and why it is not even kept, if it is not."""
    try:
        with ExitStack() as held:
            members, manifest = manifests.interpret(work.members, held)
            packing.write_zip(members, packed)
        if manifest.warning:
            warn(manifest.warning)
        return True, one_line(" ".join(manifest.run)), ""
    except BrokenEntry as error:
        note = error.message
    try:
        packing.write_zip(contents.check_tree(contents.validate(work.members)), packed)
        return False, note, ""
    except BrokenEntry:
        packing.write_zip([], packed)
        return False, note, note


def _person(work: Work) -> str:
    return one_line(work.person, 1000)


def _namesake_key(work: Work) -> str:
    return name_key(_plain_name(work.name))


def _legible(member: Member) -> Member:
    """An old archive may spell names in Latin-1, which no zip that arena writes can hold."""
    path = re.sub("[\udc80-\udcff]", lambda raw: chr(ord(raw[0]) - 0xDC00), member.path)
    return dataclasses.replace(member, path=path)


def _plain_name(name: str) -> str:
    """Fit to name a bot."""
    shown = one_line(" ".join(name.split()), _MOST_NAME_CHARACTERS)
    return to_nfc(shown).lstrip("=+-@ ") or "nameless"


def _free_name(work: Work, drawer: EntryStore, own: Path | None, has_namesake: bool) -> str:
    """The person's. Where that is not enough, with their id or else a number."""
    name, taken = _plain_name(work.name), drawer.names(but=own)
    marks = itertools.chain(
        [one_line(work.id, 24)] * (work.id not in ("", name)), itertools.count(2)
    )
    options = itertools.chain(
        [name] * (not (has_namesake and work.id)), (f"{name} ({m})" for m in marks)
    )
    return next(each for each in options if name_key(each) not in taken and not is_reserved(each))
