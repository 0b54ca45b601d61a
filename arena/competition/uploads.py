"""Accept or refuse an upload, and order the queue of checks. No uploaded file is opened here."""

import dataclasses
import itertools
import os
import re
import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import IO, Literal, NamedTuple

from msgspec.structs import replace

from arena.common import disk, times
from arena.common.errors import NO_SPACE, HostError, InputError
from arena.common.limits import MB
from arena.common.text import count, join_words, safe_name, to_nfc
from arena.config.settings import SubmissionTerms
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import UNCHECKED, Person, Upload

MAX_FILES = 100
MAX_UNCHECKED = 3
MAX_PER_HOUR = 30
RESERVE_BYTES = 200 * MB
"""The space kept free for the games and the database. On a small disk, a twentieth of it."""
NO_ROOM = (
    "The site's disk is full, so this upload was not stored. Your earlier ones are safe. Tell the "
    "organiser, and try again later."
)
_ARRIVING = ".arriving"
_DAY, _HOUR = timedelta(days=1), timedelta(hours=1)


class Refused(InputError):
    """An upload was refused, and nothing was stored."""

    def __init__(self, kind: Literal["closed", "empty", "size", "rate", "disk"], text: str) -> None:
        super().__init__(text)
        self.kind = kind


class SentFile(NamedTuple):
    name: str
    data: IO[bytes]
    size: int


@dataclass(frozen=True)
class UploadAllowance:
    """An entrant's uploads and remaining allowance, at one moment."""

    db: CompetitionDatabase
    terms: SubmissionTerms
    sender: Person
    at: datetime
    """For an upload, this is when its last byte came."""
    deadline_known: bool = True
    """Whether `terms` has the true deadline. False while the config is invalid."""

    @cached_property
    def person(self) -> Person:
        """The entrant whose allowance it is: the sender's team, or else the sender."""
        return self.db.entrant_of(self.sender)

    @cached_property
    def uploads(self) -> list[Upload]:
        return self.db.uploads_of(self.person.id)

    @property
    def deadline(self) -> datetime | None:
        return deadline_of(self.person, self.terms)

    @property
    def left_today(self) -> int:
        return max(0, self.terms.submissions_per_day - len(self._counted_today))

    @property
    def stored_bytes(self) -> int:
        return sum(upload.size for upload in self.uploads)

    @property
    def last_hour(self) -> list[datetime]:
        return self._within(_HOUR, self.uploads)

    def find_refusal(self, size: int = 0) -> Refused | None:
        """Return why an upload of this many bytes would be refused, or None."""
        if self.person.withdrawn or self.sender.withdrawn or not self.sender.is_current:
            return Refused("closed", "The organiser has withdrawn your entry. Ask them why.")
        if self.deadline_known and self.deadline and self.at > self.deadline:
            return Refused(
                "closed",
                f"The deadline was {times.to_text(self.deadline)}, so uploads are closed. Only the "
                "organiser can give you a later one.",
            )
        if self.db.final():
            return Refused("closed", "The final has been called, so uploads are closed.")
        if size > self.terms.upload_mb * MB:
            return Refused("size", too_large_message(self.terms))
        if self.stored_bytes + size > self.terms.stored_mb * MB:
            return Refused("size", too_much_stored_message(self.terms))
        if refusal := self._find_rate_refusal():
            return refusal
        return None if has_room(self.db, size) else Refused("disk", NO_ROOM)

    def _find_rate_refusal(self) -> Refused | None:
        quota = self.terms.submissions_per_day
        waiting = sum(upload.state in UNCHECKED for upload in self.uploads)
        if not self.left_today:
            return Refused(
                "rate",
                f"You have had your {count(quota, 'upload')} in 24 hours (submissions_per_day). "
                f"The next can come at {self._format_time(self._counted_today[-quota] + _DAY)}"
                + (", or at once if one that is waiting fails its check." if waiting else "."),
            )
        # Skip this limit while the config is invalid: checks stall and the deadline may pass.
        if waiting >= MAX_UNCHECKED and self.deadline_known:
            return Refused(
                "rate", f"{MAX_UNCHECKED} of your uploads wait for their check. Wait for one."
            )
        if len(self.last_hour) >= MAX_PER_HOUR:
            return Refused(
                "rate",
                f"You have sent {MAX_PER_HOUR} uploads in an hour. The next can come at "
                f"{self._format_time(self.last_hour[-MAX_PER_HOUR] + _HOUR)}. `arena check` "
                "finds most faults on your own machine.",
            )
        return None

    @property
    def _counted_today(self) -> list[datetime]:
        return self._within(_DAY, [upload for upload in self.uploads if upload.counts])

    def _within(self, span: timedelta, uploads: list[Upload]) -> list[datetime]:
        moments = sorted(datetime.fromisoformat(upload.at) for upload in uploads)
        return [moment for moment in moments if moment > self.at - span]

    def _format_time(self, moment: datetime) -> str:
        return times.to_text(self.terms.in_deadline_zone(moment))


def deadline_of(person: Person, terms: SubmissionTerms) -> datetime | None:
    if terms.deadline and person.deadline:
        return terms.in_deadline_zone(max(terms.deadline, datetime.fromisoformat(person.deadline)))
    return terms.deadline


def too_large_message(terms: SubmissionTerms) -> str:
    return (
        f"That exceeds the limit of {terms.upload_mb} MB for an upload (upload_mb). Leave out "
        "virtual environments, builds and data that the bot does not need."
    )


def too_much_stored_message(terms: SubmissionTerms) -> str:
    return (
        f"With this one, your uploads exceed the limit of {terms.stored_mb:,} MB in all "
        "(stored_mb). Send a smaller one, or ask the organiser to raise the limit."
    )


def has_room(db: CompetitionDatabase, size: int = 0) -> bool:
    usage = shutil.disk_usage(db.folder)
    # Some network drives give no size at all.
    return not usage.total or usage.free > size + min(RESERVE_BYTES, usage.total // 20)


def accept(allowance: UploadAllowance, files: Sequence[SentFile]) -> Upload:
    """Store an upload durably, or raise `Refused`."""
    try:
        return _check_and_store(allowance, files)
    except Refused as refusal:
        record_refusal(allowance.db, allowance.sender, str(refusal))
        raise


def refuse_if_late(db: CompetitionDatabase, terms: SubmissionTerms, upload: Upload) -> bool:
    """Apply the deadline to an upload that came while it was unknown. Return whether it is late."""
    if not upload.provisional:
        return False
    with db.transaction():
        person = db.person(upload.person)
        deadline = deadline_of(person, terms)
        if not deadline or datetime.fromisoformat(upload.at) <= deadline:
            return False
        if db.upload(upload.id) == upload:
            db.put(replace(upload, state="late", counts=False))
            what = f"upload {upload.number} came after the deadline, {times.to_text(deadline)}"
            db.record("", what, person.name)
    return True


def find_machine_faults(db: CompetitionDatabase) -> list[Upload]:
    """Return the uploads that would count if the site's machine had not failed their check.

    Each entrant has at most one, which is later than any of theirs that has passed.
    """
    latest = {each.person: each for each in db.uploads() if each.is_accepted or each.machine_fault}
    failed = (each for each in latest.values() if each.state == "failed")
    return [each for each in failed if (p := db.person(each.person)).is_current and not p.withdrawn]


def retry_machine_faults(db: CompetitionDatabase) -> None:
    """Requeue `find_machine_faults`, unless a final has frozen entries. Call in a transaction."""
    for upload in () if db.final() else find_machine_faults(db):
        db.put(replace(upload, state="waiting"))


def record_refusal(db: CompetitionDatabase, person: Person, refusal: str) -> None:
    with suppress(HostError), db.transaction():
        db.record_once_a_minute(person, f"was refused an upload: {refusal}")


def queue(db: CompetitionDatabase) -> list[Upload]:
    """Return the waiting uploads in order. Whoever sent fewer in the hour before goes first."""
    return sorted(db.uploads("waiting"), key=lambda upload: (upload.recent_uploads, upload.id))


def _check_and_store(allowance: UploadAllowance, files: Sequence[SentFile]) -> Upload:
    db, size = allowance.db, sum(file.size for file in files)
    if refusal := allowance.find_refusal(size):
        raise refusal
    if not size:
        raise Refused("empty", "That is no file, or an empty one. Choose your bot's file or zip.")
    if len(files) > MAX_FILES:
        raise Refused("size", f"That exceeds the limit of {MAX_FILES} files. Send them as a zip.")
    names = _safe_file_names(files)
    at, person = allowance.at.isoformat(timespec="seconds"), allowance.person
    folder = f"{safe_name(person.name, set())}-{allowance.at:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
    draft = Upload(
        0, person.id, 0, at, folder, names, size, 0, provisional=not allowance.deadline_known
    )
    try:
        _write_files(db, draft, files)
        with db.transaction():
            # Check the limits again: other uploads may have arrived during the write.
            allowance = dataclasses.replace(allowance, sender=db.current_row(allowance.sender.id))
            if (refusal := allowance.find_refusal(size)) and refusal.kind != "disk":
                raise refusal
            number, recent = db.next_upload_number(allowance.person.id), len(allowance.last_hour)
            upload = replace(draft, id=db.next_id(Upload), number=number, recent_uploads=recent)
            db.put(upload := replace(upload, person=(person := allowance.person).id))
            what = f"sent upload {number}: {join_words([*names])}, {size:,} bytes"
            db.record(allowance.sender.name, what, person.name if person.is_team else "")
    except (Refused, OSError, HostError) as error:
        full = getattr(error, "errno", 0) in NO_SPACE or not has_room(db)
        if full and not isinstance(error, Refused):
            raise Refused("disk", NO_ROOM) from None
        raise
    finally:
        with suppress(OSError, HostError):
            _remove_unless_recorded(_marker_path(db, draft), db.uploads_of(person.id))
    return upload


def discard_unfinished(db: CompetitionDatabase) -> None:
    """Delete the files of uploads interrupted by a kill. Call only while none is arriving."""
    for marker in db.folder.glob(f"uploads/*{_ARRIVING}"):
        _remove_unless_recorded(marker, db.uploads())


def _marker_path(db: CompetitionDatabase, upload: Upload) -> Path:
    """Return the marker file that exists next to an upload's folder while it is being written."""
    return db.upload_folder(upload).parent.with_name(f"{upload.folder}{_ARRIVING}")


def _remove_unless_recorded(marker: Path, recorded: list[Upload]) -> None:
    """Remove the marker, and the files if not in `recorded`. A failed commit may still be saved."""
    if marker.stem not in (upload.folder for upload in recorded):
        shutil.rmtree(marker.with_suffix(""), ignore_errors=True)
    disk.remove(marker)


def _safe_file_names(files: Sequence[SentFile]) -> tuple[str, ...]:
    """Return a safe, unique name for each file. Its end is kept, since the suffix matters."""
    names: dict[str, str] = {}
    for file in files:
        last = to_nfc(re.split(r"[/\\]", file.name)[-1])[-48:]
        stem, suffix = os.path.splitext(re.sub(r"[^\w.()+ -]+", "_", last).strip(" .-") or "_")
        options = (f"{stem}{f'-{n}' * (n > 1)}{suffix}" for n in itertools.count(1))
        name = next(option for option in options if option.casefold() not in names)
        names[name.casefold()] = name
    return tuple(names.values())


def _write_files(db: CompetitionDatabase, upload: Upload, files: Sequence[SentFile]) -> None:
    folder, marker = db.upload_folder(upload), _marker_path(db, upload)
    marker.parent.mkdir(exist_ok=True)
    marker.touch()
    for name, file in zip(upload.files, files, strict=True):
        with disk.replacing(folder / name, durable=True) as draft, draft.open("wb") as target:
            shutil.copyfileobj(file.data, target)
    for parent in folder.parents[:3]:
        disk.sync_folder(parent)
