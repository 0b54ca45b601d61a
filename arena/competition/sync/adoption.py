"""Put the owners of labelled entries on a roster that does not know them.

That happens when a competition of version 0.1.0 is first opened, and when entries and their labels
are copied without the database, as in a git checkout.
"""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from arena.common.text import one_line
from arena.competition import filing
from arena.competition.entry_folder import EntryFolder
from arena.competition.filing import StoredFiles
from arena.competition.roster import changes, identity, matching
from arena.competition.roster.identity import Identity
from arena.competition.roster.people import Roster
from arena.config.competitions import REPLACED
from arena.entries import sources
from arena.entries.entry import name_key, tidy_name
from arena.store.competition_records import NameQuality, Person, Source, Submission
from arena.store.labels import INVITED, Label
from arena.store.legacy.labels import is_interrupted_import
from arena.store.plan import HandIn

Store = Callable[[Path], StoredFiles]


def adopt(roster: Roster, folder: EntryFolder, paths: list[Path], store: Store) -> None:
    """Add the owner and the last import of each of these labels.

    Each entry begins as taken out, until the intake finds its file.
    """
    identities = [_identity(folder.labels[path]) for path in paths]
    candidates = [person for person in roster.participants() if not person.entry]
    for path, each, match in zip(
        paths, identities, matching.match(candidates, identities), strict=True
    ):
        label, person = folder.labels[path], roster.named(each.name)
        if person and not (person.organiser or person.entry):
            ids = tuple(dict.fromkeys([*person.ids, *each.ids]))
            person = roster.update(person, ids=ids, author=label.author or person.author)
            if each.ids:
                person = roster.update(person, name_quality=each.name_quality)
        else:
            person = _add_owner(roster, label, each, [match.person, *match.doubts])
        entry = roster.add_entry(person, label.hand_in.entry or name_key(label.name))
        roster.update_entry(entry.key, file=path.name, taken_out=True)
        for submission in _describe_files(roster, person, folder, path, store):
            filing.keep(roster, entry.key, replace(submission, accepted=True))
        if label.withdrawn:
            changes.withdraw(roster, "", person)


def keep_backups(
    roster: Roster, key: str, backups: list[Path], store: Store, source: Source
) -> None:
    """Add the zips in `replaced/` that the entry's history lacks, each with the date it has."""
    for path in (each for each in backups if each.suffix == ".zip"):
        files = store(path)
        if all(each.hash != files.hash for each in roster.submissions(key)):
            at = datetime.fromtimestamp(int(path.stat().st_mtime)).astimezone().isoformat()
            hand_in = HandIn(source=one_line(f"{REPLACED}/{path.name}"), submitted=at)
            filing.keep(roster, key, files.as_submission(source, hand_in))


def source_of(label: Label) -> Source:
    """Return how the files arrived whose hash a label has."""
    if label.hash == label.exported:
        return "import"
    return "entries" if label.dropped else "site" if label.on_site else "submit"


def _identity(label: Label) -> Identity:
    ids: tuple[str, ...] = () if label.person == INVITED else (label.person,)
    kind, id = identity.kind_of(label.person), label.hand_in.id
    if kind == "moodle" and not id:
        ids = identity.make_ids(name=identity.value_of(label.person))
    if kind == "name" and id:
        ids += identity.make_ids(github=id)
    quality = NameQuality.FULL if kind in ("moodle", INVITED) else NameQuality.SHORT
    if id.startswith("anon_"):
        ids, quality = identity.make_ids(anonymous=id), NameQuality.ANONYMOUS
    if kind in ("canvas", "anonymous") and label.order:
        ids += identity.make_ids(canvas_file=str(label.order))
    if kind in ("name", "file"):
        ids += identity.make_ids(file=label.hand_in.source)
    others = (label.author, *label.other_names)
    return Identity(tidy_name(label.name), quality, tuple(dict.fromkeys(ids)), other_names=others)


def _add_owner(roster: Roster, label: Label, each: Identity, doubts: list[Person | None]) -> Person:
    return roster.add(
        roster.free_name(each.name),
        ids=each.ids,
        author=label.author,
        name_quality=each.name_quality,
        other_names=label.other_names,
        origin="list" if label.person == INVITED else "import",
        may_be=tuple(person.id for person in doubts if person),
    )


def _describe_files(
    roster: Roster, owner: Person, folder: EntryFolder, path: Path, store: Store
) -> list[Submission]:
    """Return the submissions that only a label tells of: its last import, and a missing file's."""
    label, backups, is_present = folder.labels[path], folder.backups(path), path in folder.present
    found = {
        (files := store(each)).hash: files for each in ([*backups, path] if is_present else backups)
    }
    hashes = [label.exported]
    if is_present and is_interrupted_import(label, path, backups, sources.digest):
        return []
    uploaded = [upload.hash for upload in roster.db.uploads_of(owner.id)]
    if not is_present and label.hash not in (label.exported, *uploaded):
        hashes.append(label.hash)
    submissions = []
    for hash in filter(None, hashes):
        source = source_of(replace(label, hash=hash))
        hand_in = replace(label.hand_in, entry="")
        each = Submission(source, hand_in, hash)
        if hash in found:
            each = found[hash].as_submission(source, hand_in)
        each = replace(each, problem=label.problem if hash == label.hash else "")
        if source == "import":
            each = replace(each, sender=label.person, order=label.order, dated=label.dated)
        submissions.append(each)
    return submissions
