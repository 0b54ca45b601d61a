"""Import a class's submissions into a competition, all in one transaction, without running them."""

import dataclasses
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from arena.common import shell, times
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words, one_line
from arena.competition import filing, sync
from arena.competition.entry_folder import EntryFolder
from arena.competition.filing import StoredFiles
from arena.competition.lms import detection, groups
from arena.competition.lms.download import Attempt, Download
from arena.competition.roster import enrolment, identity, people
from arena.competition.roster.enrolment import Enrolled
from arena.competition.roster.people import Roster
from arena.config import lineup
from arena.config.competitions import ENTRIES, REPLACED, require_competition
from arena.entries import archives, contents, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import name_key
from arena.store import labels
from arena.store.competition_records import NameQuality, Person, Submission
from arena.store.plan import HandIn

MAX_PEOPLE = 2000
MAX_ATTEMPTS = 20_000
SIZE_FACTOR = 16
"""A download's size limits are this many times those of a single entry."""
_BY = "arena import"

Outcome = Literal["added", "replaced", "unchanged", "unusable"]


class Row(NamedTuple):
    """What became of one entrant's newest hand-in."""

    name: str
    outcome: Outcome
    hand_in: HandIn
    note: str
    """The entry's command, or why it can't run."""
    why_older: str = ""
    """Why the hand-in was kept from counting as outdated: a phrase that follows "the files"."""


class Imported(NamedTuple):
    rows: list[Row]
    remarks: list[str]


class _Stored(NamedTuple):
    attempt: Attempt
    files: StoredFiles


def import_class(
    source: Path, competition: Path, dry_run: bool, progress: Progress, allow_older: bool = False
) -> Imported:
    """Import each person's hand-ins. One that is older than their entry needs `allow_older`."""
    require_competition(competition)
    with ExitStack() as stack:
        download = _read_download(source, competition, stack)
        attempts = sorted(download.attempts, key=lambda each: (each.order, each.dated))
        progress.say(f"Reading {count(len(attempts), 'hand-in')} ({download.system}).")
        db = stack.enter_context(sync.open_roster(competition, dry_run))
        # The download's own order decides who gets a plain name, whatever the dates are.
        senders = [person for attempt in download.attempts for person in attempt.people]
        if any(sender.name_quality == NameQuality.ANONYMOUS for sender in senders):
            _refuse_unknown_anonymous(Roster(db), download)
        stored = [_Stored(each, filing.store_files(db, each.members)) for each in attempts]
        folder = EntryFolder(competition)
        with people.changing(db) as roster:
            enrolled = enrolment.enrol(roster, enrolment.find(roster, senders), "import", _BY)
            ids = dict(zip(map(id, senders), (each.id for each in enrolled), strict=True))
            importer = _Importer(roster, folder, allow_older, not source.is_dir(), progress)
            rows = importer.file_all(stored, ids, download.names_all_members)
        remarks = [f"{one_line(name)} is nobody's hand-in." for name in download.ignored]
        remarks += folder.clear_example(dry_run)
        remarks += _describe_matches(roster, enrolled)
        for warning in _list_warnings(roster, enrolled, rows, source.name):
            progress.warn(warning)
    return Imported(sorted(rows, key=lambda row: name_key(row.name)), remarks)


def _read_download(source: Path, competition: Path, stack: ExitStack) -> Download:
    source, own = Path(os.path.abspath(source)), competition.resolve()
    if not source.exists():
        raise InputError(f"There is no {source}. Give the zip that you downloaded, or a folder.")
    if not (source.is_dir() or archives.is_archive(source.name)):
        raise InputError(
            f"{source} is no zip, tar archive or folder. Unpack it, and give its folder. For a "
            "class list, use `arena roster --from`."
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
    if top & {*contents.MANIFESTS} or (".git" in top and detection.is_one_bot(members)):
        raise InputError(
            f"{source} is one bot, not a class. Give the folder above it, or use `arena submit`."
        )
    earlier = (label.hand_in for label in labels.read_all(own / ENTRIES).values())
    download = detection.read(sources.default_name(source), members, earlier)
    if not download.attempts:
        raise InputError(f"{source} holds no hand-in. Give one with a file or folder a person.")
    senders = {
        identity.ids_of(each)[:1] or each.name for a in download.attempts for each in a.people
    }
    if len(senders) > MAX_PEOPLE or len(download.attempts) > MAX_ATTEMPTS:
        raise InputError(
            f"{source} exceeds the limit of {MAX_PEOPLE:,} people or {MAX_ATTEMPTS:,} hand-ins. "
            "Split it."
        )
    return download


def _refuse_unknown_anonymous(roster: Roster, download: Download) -> None:
    """Refuse anonymous hand-ins that may be from people who are on the roster by name."""
    found = enrolment.find(
        roster, [each for attempt in download.attempts for each in attempt.people]
    )
    unknown = [each.name for each, match in found if match.doubts and not each.name_quality]
    if unknown:
        raise InputError(
            f"Nothing was imported: this download is anonymous, and arena can't tell who on the "
            f"roster sent {count(len(unknown), 'hand-in')} in it. In the course system, show the "
            "names or switch anonymous marking off, and download again."
        )


@dataclasses.dataclass
class _Importer:
    roster: Roster
    folder: EntryFolder
    allow_older: bool
    from_archive: bool
    progress: Progress

    def file_all(
        self, stored: list[_Stored], ids: dict[int, int], names_all_members: bool
    ) -> list[Row]:
        """File the attempts, the earliest first. `ids` maps `id()` of each sender to their row."""
        owners = [
            groups.form_team(
                self.roster,
                each.attempt,
                [ids[id(sender)] for sender in each.attempt.people],
                names_all_members,
                _BY,
            )
            for each in stored
        ]
        by_entrant = defaultdict(list)
        for each, owner in zip(stored, owners, strict=True):
            if not (entrant := self.roster.entrant_of(owner)).is_current:
                entrant = self.roster.entrant_of(
                    self.roster.people[ids[id(each.attempt.people[0])]]
                )
            by_entrant[entrant.id].append(each)
        return [self._file_own(self.roster.people[id], own) for id, own in by_entrant.items()]

    def _file_own(self, entrant: Person, own: list[_Stored]) -> Row:
        """File one entrant's attempts, and describe the newest."""
        roster, before = self.roster, self.roster.counted(entrant.entry)
        *earlier, newest = own
        for each in earlier:
            new = _as_submission(each)
            # Two attempts of one time would otherwise take each other's place at every import.
            if all((s.hash, s.order) != (new.hash, new.order) for s in roster.history(entrant)):
                filing.file_submission(roster, entrant, new, trust_dates=self.from_archive)
        new, files = _as_submission(newest), newest.files
        decision = filing.file_submission(
            roster, entrant, new, allow_older=self.allow_older, trust_dates=self.from_archive
        )
        self._warn(entrant, own)
        entry = roster.entries[roster.people[entrant.id].entry]
        if entry.taken_out and self.folder.path / entry.file not in self.folder.labels:
            # Its label is gone too, so the organiser has cleared the folder to begin again.
            roster.update_entry(entry.key, taken_out=False)
            before = None
        counted = roster.counted(entry.key)
        assert counted
        is_changed = not before or before.hash != counted.hash
        if is_changed:
            roster.db.record(
                _BY, f"filed {counted.hand_in.source}, with the hash {counted.hash}", entrant.name
            )
        outcome: Outcome = "unchanged" if not is_changed else "replaced" if before else "added"
        note = decision.reason or counted.command
        if not counted.command or decision.reason == filing.EARLIER_STAYS:
            outcome, note = "unusable", f"{files.error} {decision.reason}".strip()
        return Row(entrant.name, outcome, new.hand_in, note, decision.why_older)

    def _warn(self, entrant: Person, own: list[_Stored]) -> None:
        newest = own[-1]
        if warning := newest.files.manifest.warning:
            self.progress.warn(f"{entrant.name}: {warning}")
        tied = {each.files.hash for each in own if each.attempt.order == newest.attempt.order}
        if len(tied) > 1:
            self.progress.warn(
                f"{entrant.name} has {len(tied)} different hand-ins, and the download does not say "
                f"which is the newest. arena took {one_line(newest.attempt.source)}. All are kept: "
                "see `arena roster --history`."
            )


def _as_submission(stored: _Stored) -> Submission:
    attempt = stored.attempt
    at = (attempt.at or times.now()).isoformat()
    hand_in = HandIn(one_line(attempt.id), one_line(attempt.source, 1000), at, attempt.late)
    first = attempt.people[0]
    # Labels repeat this, and others may read them. So it is never an email address.
    sender = first.ids[0] if first.ids and len(attempt.people) == 1 else labels.INVITED
    submission = stored.files.as_submission("import", hand_in)
    return replace(submission, sender=sender, order=attempt.order, dated=attempt.dated)


def _describe_matches(roster: Roster, enrolled: list[Enrolled]) -> Iterator[str]:
    if by_name := {each.id for each in enrolled if each.match.by_name}:
        yield f"Found on the roster by name alone: {count(len(by_name), 'person', 'people')}."
    listed = any(person.origin == "list" for person in roster.participants())
    new = {each.id: None for each in enrolled if not (each.match.person or each.match.doubts)}
    if listed and new:
        yield f"Not on the roster until now: {join_words([roster.people[id].name for id in new])}."


def _list_warnings(
    roster: Roster, enrolled: list[Enrolled], rows: list[Row], source: str
) -> Iterator[str]:
    for why in dict.fromkeys(row.why_older for row in rows if row.why_older):
        names = join_words([row.name for row in rows if row.why_older == why], 20)
        yield (
            f"These keep their entries, since their files in {source} {why}: {names}. "
            "To file those all the same, import again with --allow-older."
        )
    entries = [roster.entries[roster.find(row.name).entry] for row in rows]
    if out := [roster.entrant_for(e).name for e in entries if not roster.should_play(e)]:
        command = shell.format_command(
            "arena", "roster", roster.db.competition, "--restore", out[0]
        )
        yield f"These stay withdrawn: {join_words(out, 20)}. To bring one back: {command}"
    if questions := enrolment.ask_about(roster, [roster.people[each.id] for each in enrolled]):
        yield questions
    if sum(map(roster.should_play, roster.entries.values())) > lineup.MAX_BOTS:
        yield f"A run takes {lineup.MAX_BOTS} bots at most. Split the class."


def _decode_latin1(member: Member) -> Member:
    """Decode a name that an old archive has in Latin-1, which arena's zips can't store."""
    path = re.sub("[\udc80-\udcff]", lambda raw: chr(ord(raw[0]) - 0xDC00), member.path)
    return dataclasses.replace(member, path=path)
