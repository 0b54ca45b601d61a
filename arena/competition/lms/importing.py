"""Import a class's submissions into a competition folder, one entry each, without running them."""

import dataclasses
import itertools
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from arena.common import times
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words, one_line, to_nfc
from arena.competition import entry_store, packing
from arena.competition.entry_store import EntryStore
from arena.competition.lms import exports
from arena.competition.lms.exports import Submission
from arena.config import entry_loading, lineup
from arena.config.competitions import ENTRIES, REPLACED
from arena.entries import archives, contents, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import is_reserved, name_key
from arena.store import labels
from arena.store.labels import Label
from arena.store.legacy.labels import is_interrupted_import
from arena.store.plan import HandIn

MAX_PEOPLE = 2000
SIZE_FACTOR = 16
"""An export's size limits are this many times those of a single entry."""
_MAX_NAME_CHARACTERS = 50
# A zip rounds its dates down to even seconds.
_ROUNDING_S = 2

Outcome = Literal["added", "replaced", "unchanged", "unusable"]


class Row(NamedTuple):
    outcome: Outcome
    label: Label
    note: str
    """The entry's command, or why it can't run."""
    held_back: str = ""
    """Why the submission was skipped as outdated: a phrase that follows "the files"."""


class Imported(NamedTuple):
    form: str
    rows: list[Row]
    remarks: list[str]


def import_class(
    source: Path, competition: Path, dry_run: bool, progress: Progress, allow_older: bool = False
) -> Imported:
    """Import each person's submission. One that is older than their entry needs `allow_older`."""
    entry_store.require_competition(competition)
    with ExitStack() as stack:
        export = _read_export(source, competition, stack)
        progress.say(f"Reading {count(len(export.submissions), 'hand-in')} ({export.form}).")
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="arena-"))
        store = stack.enter_context(entry_store.open_entry_store(competition, dry_run))
        namesakes = Counter(map(_namesake_key, export.submissions))
        everyone = {_person_id(submission) for submission in export.submissions}
        rows, packed = [], Path(scratch, "entry.zip")
        why_older = None if allow_older else partial(_why_older, store, not source.is_dir())
        for submission in export.submissions:
            submission.has_namesake = namesakes[_namesake_key(submission)] > 1
            earlier = _find_entry(submission, store, everyone)
            rows.append(_import_one(submission, store, earlier, packed, why_older, progress))
        remarks = [f"{one_line(name)} is nobody's hand-in." for name in export.ignored]
        remarks += store.clear_example()
        for why in dict.fromkeys(row.held_back for row in rows if row.held_back):
            names = join_words([row.label.name for row in rows if row.held_back == why], 20)
            progress.warn(
                f"These keep their entries, since their files in {source.name} {why}: {names}. "
                "To file those all the same, import again with --allow-older."
            )
        if len(store.present) > lineup.MAX_BOTS:
            progress.warn(f"A run takes {lineup.MAX_BOTS} bots at most. Split the class.")
    return Imported(export.form, sorted(rows, key=lambda row: name_key(row.label.name)), remarks)


def _read_export(source: Path, competition: Path, stack: ExitStack) -> exports.Export:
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
        members = sources.list_unchecked(source, stack, {own}, SIZE_FACTOR)
    except BrokenEntry as error:
        raise InputError(f"{source.name} can't be imported: {error}") from None
    members = [
        _decode_latin1(m) for m in members if not (m.ignored and source.resolve() / m.path == own)
    ]
    top = {member.path.lower() for member in members}
    if top & {*contents.MANIFESTS} or (".git" in top and exports.is_one_bot(members)):
        raise InputError(
            f"{source} is one bot, not a class. Give the folder above it, or use `arena submit`."
        )
    earlier = [label.hand_in for label in labels.read_all(own / ENTRIES).values()]
    export = exports.parse(sources.default_name(source), members, earlier)
    if not export.submissions:
        raise InputError(f"{source} holds no hand-in. Give one with a file or folder a person.")
    if len(export.submissions) > MAX_PEOPLE:
        raise InputError(f"{source} exceeds the limit of {MAX_PEOPLE:,} people. Split it.")
    return export


def _find_entry(submission: Submission, store: EntryStore, everyone: set[str]) -> Path | None:
    """Find the person's entry, even a withdrawn one. Never match the entry of a different id."""
    name, has_namesake = _namesake_key(submission), submission.has_namesake
    known = {label.person: path for path, label in store.labels.items() if label.person}
    if _person_id(submission) in known:
        return known[_person_id(submission)]
    for path, label in [] if has_namesake else store.labels.items():
        if label.person == labels.INVITED and name_key(label.name) == name:
            return path
    for person, path in known.items():
        label = store.labels[path]
        if all(map(exports.has_no_id, (person, submission.person))) and person not in everyone:
            same_file = to_nfc(label.hand_in.source) == to_nfc(submission.source)
            if same_file or (not has_namesake and name_key(label.author) == name):
                return path
    # Fall back to an entry submitted or copied in under their name, unless it has another author.
    for path in [] if has_namesake else store.find_by_name(name):
        if path not in known.values() and name_key(store.present[path].author) in ("", name):
            return path
    return None


def _import_one(
    submission: Submission,
    store: EntryStore,
    earlier: Path | None,
    packed: Path,
    why_older: Callable[[Label, Path], str] | None,
    progress: Progress,
) -> Row:
    before = store.labels.get(earlier) if earlier else None
    if before and before.on_site:
        return Row("unchanged", before, "What was done on the site stands.")
    name = before.name if before and before.person else _free_name(submission, store, earlier)
    usable, note, problem = _pack(submission, packed, lambda text: progress.warn(f"{name}: {text}"))
    digest = sources.digest(packed)
    source, author = one_line(submission.source, 1000), _plain_name(submission.name)
    hand_in = HandIn(one_line(submission.id), source, times.now().isoformat(), submission.late)
    label = Label(name, author, digest, hand_in, _person_id(submission), digest, pending=False)
    label = replace(label, order=submission.order, dated=submission.dated, problem=problem)
    outcome: Outcome = "replaced" if usable else "unusable"
    if earlier and before and before.pending:
        replacing = [path for path in store.find_by_name(name) if path != earlier]
        store.put(packed, earlier, label, replacing)
        return Row("added" if usable and not replacing else outcome, label, note)
    if earlier and before and why_older and (why := why_older(label, earlier)):
        return Row("unchanged", before, f"The files {why}.", held_back=why)
    if earlier is None or earlier not in store.present:
        if earlier:
            progress.warn(
                f"{name} was taken out, and is in this export. To keep it out, delete {earlier}."
            )
        store.put(packed, earlier or store.free_path(name), label, [])
        return Row("added" if usable else "unusable", label, note)
    old_command = one_line(" ".join(store.present[earlier].run))
    same = before if before and before.exported == digest else None
    if same and is_interrupted_import(same, earlier, store.backups(earlier), sources.digest):
        progress.warn(f"{name}: an earlier import seems to have been cut short. This completes it.")
    elif before and same:
        # The entry stays as it is, even if it has been repaired or submitted anew since.
        hand_in = replace(hand_in, submitted=before.hand_in.submitted)
        order = max(submission.order, before.order)
        label = replace(label, hash=before.hash, hand_in=hand_in, order=order)
        if before.dated or before.hash != digest:
            label = replace(label, dated=before.dated)
        store.relabel(earlier, label)
        return Row("unchanged" if old_command else "unusable", label, old_command or note)
    if old_command and not usable:
        return Row("unusable", label, f"{note} The earlier entry stays.")
    target = earlier if earlier.suffix == ".zip" else store.free_path(name, [earlier])
    store.put(packed, target, label, [earlier])
    return Row(outcome, label, note)


def _why_older(store: EntryStore, from_archive: bool, new: Label, entry: Path) -> str:
    """Return why a submission seems older than the person's entry, or an empty string."""
    before = store.labels[entry]
    if new.hash in (before.exported, before.hash):
        return ""
    if new.order and before.order:
        return "are from an earlier hand-in" if new.order < before.order else ""
    if new.dated and before.dated:
        if new.dated < before.dated:
            return "are older than the entry's"
        # Trust newer dates only in an archive, because copying a folder resets its files' dates.
        if new.dated > before.dated and from_archive:
            return ""
    if new.hash and new.hash in map(sources.digest, store.backups(entry)):
        return "were replaced before"
    if new.dated and not before.dated and before.hand_in.submitted:
        filed = datetime.fromisoformat(before.hand_in.submitted).timestamp()
        if new.dated + _ROUNDING_S < filed:
            return "are dated before the entry was filed"
    return ""


def _pack(
    submission: Submission, packed: Path, warn: Callable[[str], None]
) -> tuple[bool, str, str]:
    """Pack a submission. Return whether it can run, its command or error, and `Label.problem`."""
    try:
        with ExitStack() as stack:
            members, manifest = entry_loading.interpret(submission.members, stack)
            packing.write_zip(members, packed)
        if manifest.warning:
            warn(manifest.warning)
        return True, one_line(" ".join(manifest.run)), ""
    except BrokenEntry as error:
        note = error.message
    try:
        packing.write_zip(contents.check_tree(contents.validate(submission.members)), packed)
        return False, note, ""
    except BrokenEntry:
        packing.write_zip([], packed)
        return False, note, note


def _person_id(submission: Submission) -> str:
    return one_line(submission.person, 1000)


def _namesake_key(submission: Submission) -> str:
    return name_key(_plain_name(submission.name))


def _decode_latin1(member: Member) -> Member:
    """Decode a name that an old archive has in Latin-1, which arena's zips can't store."""
    path = re.sub("[\udc80-\udcff]", lambda raw: chr(ord(raw[0]) - 0xDC00), member.path)
    return dataclasses.replace(member, path=path)


def _plain_name(name: str) -> str:
    """Return a person's name in a form that can name a bot."""
    shown = one_line(" ".join(name.split()), _MAX_NAME_CHARACTERS)
    return to_nfc(shown).lstrip("=+-@ ") or "nameless"


def _free_name(submission: Submission, store: EntryStore, own: Path | None) -> str:
    """Return the person's name, with their id or else a number where that is not unique."""
    name, taken = _plain_name(submission.name), store.names_in_use(ignoring=own)
    ids = [one_line(submission.id, 24)] * (submission.id not in ("", name))
    plain = [] if submission.has_namesake and submission.id else [name]
    suffixed = (f"{name} ({suffix})" for suffix in itertools.chain(ids, itertools.count(2)))
    options = itertools.chain(plain, suffixed)
    return next(each for each in options if name_key(each) not in taken and not is_reserved(each))
