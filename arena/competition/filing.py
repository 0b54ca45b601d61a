"""File a submission, whether it comes from an import, the site, `arena submit` or `entries/`.

Its files are stored first, under their hash. One transaction then adds it to the roster, so a
submission is either filed whole or not at all.
"""

from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from arena.common import disk
from arena.common.text import one_line
from arena.competition import packing
from arena.competition.roster.people import Roster, timestamp
from arena.config import entry_loading
from arena.entries import contents, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import Manifest
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import Person, Source, Submission
from arena.store.plan import HandIn

FOLDER = "submissions"
EARLIER_STAYS = "The earlier entry stays."
# A zip rounds its dates down to even seconds.
_ROUNDING_S = 2


class StoredFiles(NamedTuple):
    hash: str
    file: str
    """The path of the zip within `site/`."""
    manifest: Manifest
    error: str
    """Why the files can't be run, if they can't."""
    is_empty: bool
    """Whether the files could not be stored, for the reason in `error`."""

    def as_submission(self, source: Source, hand_in: HandIn) -> Submission:
        command = one_line(" ".join(self.manifest.run))
        problem = self.error if self.is_empty else ""
        return Submission(source, hand_in, self.hash, self.file, command, problem)


class Decision(NamedTuple):
    accepted: bool
    """Whether the submission has become the one that counts."""
    reason: str = ""
    """Why it has not, as a sentence, unless it merely repeats the files that are known."""
    why_older: str = ""
    """Why it seems older than the one that counts: a phrase that follows "the files"."""


def store_path(db: CompetitionDatabase, path: Path, private: Collection[Path] = ()) -> StoredFiles:
    """Store the bot in a file or folder."""
    with ExitStack() as stack:
        try:
            members = sources.list_unchecked(path, stack, private)
        except BrokenEntry as error:
            members = [Member(path.name, problem=error.message)]
        return store_files(db, members)


def store_files(db: CompetitionDatabase, listed: list[Member]) -> StoredFiles:
    """Store the bot among these files. If there is none, store the files as they are."""
    try:
        with ExitStack() as stack:
            members, manifest = entry_loading.interpret(listed, stack)
            return StoredFiles(*_store_zip(db, members), manifest, "", False)
    except BrokenEntry as error:
        message = error.message
    try:
        members = contents.check_tree(sources.unwrap(contents.validate(listed)))
        return StoredFiles(*_store_zip(db, members), Manifest(()), message, False)
    except BrokenEntry:
        return StoredFiles(*_store_zip(db, []), Manifest(()), message, True)


def _store_zip(db: CompetitionDatabase, members: list[Member]) -> tuple[str, str]:
    digest = contents.digest(contents.hash_files(members))
    file = f"{FOLDER}/{digest}.zip"
    if not (db.dry_run or (db.folder / file).exists()):
        with disk.replacing(db.folder / file, durable=True) as draft:
            packing.write_zip(members, draft)
    return digest, file


def find_zip(db: CompetitionDatabase, submission: Submission) -> Path | None:
    """Return the zip that has a submission's files, unless they have been lost."""
    paths = (db.folder / file for file in (submission.file, f"{FOLDER}/{submission.hash}.zip"))
    return next(filter(Path.is_file, paths), None)


def file_submission(
    roster: Roster,
    person: Person,
    new: Submission,
    *,
    allow_older: bool = False,
    trust_dates: bool = True,
) -> Decision:
    """Add a submission for a person or their team, and decide whether it is the one that counts.

    `trust_dates` says whether a later date proves that imported files are newer. It does not in a
    folder, since copying resets the dates. Call this in a transaction.
    """
    entrant = roster.entrant_of(person)
    key = entrant.entry or roster.add_entry(entrant).key
    history, entrant = roster.history(entrant), roster.people[entrant.id]
    if person.team and (person.withdrawn or person.removed):
        decision = Decision(False, "They are withdrawn, so it does not count for their team.")
    elif new.source == "import":
        decision = _judge_import(roster, entrant, new, allow_older, trust_dates)
        if not decision.accepted:
            _note_same_files(roster, entrant, new, trust_dates)
    else:
        # An upload that is checked again keeps its place among the uploads.
        decision = Decision(not new.upload or all(each.upload < new.upload for each in history))
    is_known = any((each.hash, each.order) == (new.hash, new.order) for each in history)
    if decision.accepted or new.upload or not is_known:
        keep(roster, key, replace(new, accepted=decision.accepted, person=entrant.id))
    if decision.accepted:
        taken_out = roster.entries[key].taken_out and new.source == "import"
        # A member's entry becomes the team's. That of a merged row stays its own, for an undo.
        owner = roster.entries[key].owner
        owner = owner if roster.current_row(owner).id == entrant.id else entrant.id
        roster.update_entry(key, owner=owner, taken_out=taken_out)
    return decision


def keep(roster: Roster, key: str, submission: Submission) -> None:
    """Add a submission to an entry's history as it is."""
    person = submission.person or roster.entries[key].owner
    roster.put(replace(submission, person=person, entry=key, id=roster.db.next_id(Submission)))


def _judge_import(
    roster: Roster, entrant: Person, new: Submission, allow_older: bool, trust_dates: bool
) -> Decision:
    if not (counted := roster.counted(entrant.entry)):
        return Decision(True)
    history, before = roster.history(entrant), roster.last_import(entrant)
    if any(each.source == "site" for each in history):
        return Decision(False, "What was done on the site stands.")
    if before and (before.hash, before.problem) == (new.hash, new.problem):
        # The entry stays as it is, even if it has been repaired or submitted anew since.
        return Decision(False)
    why = _why_older(new, before, counted, history, trust_dates)
    if why and new.hash != counted.hash and not allow_older:
        return Decision(False, f"The files {why}.", why)
    if counted.command and not new.command:
        return Decision(False, EARLIER_STAYS)
    return Decision(True)


def _why_older(
    new: Submission,
    before: Submission | None,
    counted: Submission,
    history: list[Submission],
    trust_dates: bool,
) -> str:
    """Return why imported files seem older than the entry, or "". `before` is its last import."""
    if before and new.order and before.order and new.has_canvas_order == before.has_canvas_order:
        return "are from an earlier hand-in" if new.order < before.order else ""
    # The last import's date no longer describes an entry that has been submitted anew.
    entry_date = before.dated if before and counted.source != "submit" else 0
    if new.dated and entry_date:
        if new.dated < entry_date:
            return "are older than the entry's"
        if new.dated > entry_date and trust_dates:
            return ""
    if any(each.hash == new.hash and (each.accepted or not each.sender) for each in history):
        return "were replaced before"
    # When the organiser put a file into the folder says nothing of when it was handed in.
    handed_in = before if counted.source == "entries" else counted
    if (
        handed_in
        and new.dated
        and not entry_date
        and new.dated + _ROUNDING_S < timestamp(handed_in)
    ):
        return "are dated before the entry was filed"
    return ""


def _note_same_files(roster: Roster, entrant: Person, new: Submission, trust_dates: bool) -> None:
    """If a download repeats the last imported files, remember how recent they are known to be."""
    if (before := roster.last_import(entrant)) and before.hash == new.hash:
        dated = max(before.dated, new.dated) if trust_dates or not before.dated else before.dated
        known = replace(before, order=max(before.order, new.order), dated=dated)
        if new.order >= before.order:
            hand_in = replace(new.hand_in, submitted=before.hand_in.submitted)
            known = replace(known, hand_in=hand_in, sender=new.sender)
        roster.put(known)
