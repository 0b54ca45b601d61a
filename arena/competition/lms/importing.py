"""Import a class's submissions into a competition, all in one transaction, without running them."""

import dataclasses
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words, one_line
from arena.competition import filing, sync
from arena.competition.entry_folder import EntryFolder
from arena.competition.lms import detection, groups
from arena.competition.lms.attempts import BY, AttemptFiler, Row, StoredAttempt
from arena.competition.lms.download import Download
from arena.competition.roster import enrolment, identity, people, questions
from arena.competition.roster.enrolment import Enrolled
from arena.competition.roster.identity import Identity
from arena.competition.roster.people import Roster
from arena.config import lineup
from arena.config.competitions import ENTRIES, REPLACED, require_competition
from arena.entries import archives, contents, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import name_key
from arena.store import labels
from arena.store.competition_records import NameQuality

MAX_PEOPLE = 2000
MAX_ATTEMPTS = 20_000
SIZE_FACTOR = 16
"""A download's size limits are this many times those of a single entry."""


class Imported(NamedTuple):
    rows: list[Row]
    remarks: list[str]


def import_class(
    source: Path, competition: Path, dry_run: bool, progress: Progress, allow_older: bool = False
) -> Imported:
    """Import each person's hand-ins. One that is older than their entry needs `allow_older`."""
    require_competition(competition)
    with ExitStack() as stack:
        download = _read_download(source, competition, stack)
        progress.say(f"Reading {count(len(download.attempts), 'hand-in')} ({download.system}).")
        db = stack.enter_context(sync.open_roster(competition, dry_run, may_refill=True))
        senders = [person for attempt in download.attempts for person in attempt.people]
        if any(sender.name_quality == NameQuality.ANONYMOUS for sender in senders):
            _refuse_unknown_anonymous(Roster(db), senders)
        files = [filing.store_files(db, attempt.members) for attempt in download.attempts]
        folder, trust_dates = EntryFolder(competition), not source.is_dir()
        with people.changing(db) as roster:
            enrolled = enrolment.enrol(roster, enrolment.find(roster, senders), "import", BY)
            ids = (each.id for each in enrolled)
            stored = [
                StoredAttempt(attempt, own, [next(ids) for _ in attempt.people])
                for attempt, own in zip(download.attempts, files, strict=True)
            ]
            stored.sort(key=lambda each: (each.attempt.order, each.attempt.dated))
            for attempt, _, sender_ids in stored:
                groups.form_team(roster, attempt, sender_ids, download.names_all_members, BY)
            filer = AttemptFiler(
                roster, folder, progress, allow_older=allow_older, trust_dates=trust_dates
            )
            rows = filer.file_all(stored)
        remarks = [f"{one_line(name)} is nobody's hand-in." for name in download.ignored]
        remarks += folder.clear_example(dry_run)
        has_order = any(a.order or (a.dated and trust_dates) for a in download.attempts)
        if not has_order and any(row.outcome == "replaced" for row in rows):
            remarks.append(
                f"Nothing in {source.name} proves that it is the newer download, so arena takes it "
                "to be. If it is not, import the newer one with --allow-older."
            )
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


def _refuse_unknown_anonymous(roster: Roster, senders: list[Identity]) -> None:
    """Refuse anonymous hand-ins that may be from people who are on the roster by name."""
    found = enrolment.find(roster, senders)
    unknown = [each.name for each, match in found if match.doubts and not each.name_quality]
    if unknown:
        raise InputError(
            f"Nothing was imported: this download is anonymous, and arena can't tell who on the "
            f"roster sent {count(len(unknown), 'hand-in')} in it. In the course system, show the "
            "names or switch anonymous marking off, and download again."
        )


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
    if out := [row.name for row in rows if row.is_out]:
        command = questions.roster_command(roster, "--restore", out[0])
        yield f"These stay withdrawn or removed: {join_words(out, 20)}. To restore one: {command}"
    if doubts := questions.about_unmatched(roster, [roster.people[each.id] for each in enrolled]):
        yield doubts
    if sum(map(roster.should_play, roster.entries.values())) > lineup.MAX_BOTS:
        yield f"A run takes {lineup.MAX_BOTS} bots at most. Split the class."


def _decode_latin1(member: Member) -> Member:
    """Decode a name that an old archive has in Latin-1, which arena's zips can't store."""
    path = re.sub("[\udc80-\udcff]", lambda raw: chr(ord(raw[0]) - 0xDC00), member.path)
    return dataclasses.replace(member, path=path)
