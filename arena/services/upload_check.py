"""Check one upload in the sandbox, as `arena submit` would, and store the result."""

import shutil
import zipfile

from msgspec.structs import replace

from arena.common import disk
from arena.common.errors import HostError
from arena.common.limits import MB
from arena.common.progress import Progress
from arena.competition import packing, uploads
from arena.competition.site_setup import CompetitionFolder
from arena.devtools.check import check_all
from arena.devtools.check_result import CheckResult, Failure
from arena.devtools.temp_workspace import open_temp_workspace
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import Upload


def check_upload(competition: CompetitionFolder, upload_id: int, progress: Progress) -> None:
    """Check the upload with this id. If the machine fails, raise and leave it unchecked."""
    config = competition.config()
    with CompetitionDatabase(competition.folder) as db:
        upload = db.upload(upload_id)
        if uploads.refuse_if_late(db, config.terms, upload):
            return
        files, name = db.upload_folder(upload), db.person(upload.person).name
        entry = Entry(name, files / upload.files[0] if len(upload.files) == 1 else files)
        stored = sum(each.size for each in db.uploads_of(upload.person))
        competition.checks.mkdir(parents=True, exist_ok=True)
        with open_temp_workspace(config.execution, [], progress, competition.checks) as workspace:
            packed, size = workspace.folder / "entry.zip", 0
            try:
                packing.pack(entry, packed, workspace.private)
                with zipfile.ZipFile(packed) as archive:
                    size = sum(member.file_size for member in archive.infolist())
                if stored + size > config.terms.stored_mb * MB:
                    raise BrokenEntry(uploads.too_much_stored_message(config.terms))
                (result,) = check_all(workspace, [Entry(name, packed)])
            except BrokenEntry as error:
                result = CheckResult(name, failure=Failure("manifest", error.message))
            if result.failure and shutil.disk_usage(workspace.folder).free < MB:
                raise HostError(f"The disk of {workspace.folder.parent} is full. Free some space.")
            if not result.failure:
                disk.remove_drafts(db.packed_path(upload).parent)
                with disk.replacing(db.packed_path(upload), durable=True) as draft:
                    shutil.copyfile(packed, draft)
        _store_result(db, upload, result, size)


def give_up(db: CompetitionDatabase, upload: Upload) -> None:
    """Fail an upload whose checks keep crashing, so it can't block later uploads or the final."""
    problem = "arena's own process ended, each time that it tried this upload."
    fix = "Tell the organiser, who can have it tried again."
    failure = Failure("the check itself", problem, fix)
    _store_result(db, upload, CheckResult(db.person(upload.person).name, failure=failure), 0)


def _store_result(db: CompetitionDatabase, upload: Upload, result: CheckResult, size: int) -> None:
    with db.transaction():
        # Read it again, since a merge may have given it to another entrant.
        if (upload := db.upload(upload.id)).state != "checking":
            return
        good = [each.hash for each in db.uploads_of(upload.person) if each.is_accepted]
        machine_fault = bool(result.failure and result.failure.machine_fault)
        is_repeat = machine_fault and upload.machine_fault
        upload = replace(upload, hash=result.hash, pace_s=result.pace_s, provisional=False)
        upload = replace(upload, machine_fault=machine_fault)
        if result.failure:
            upload = replace(upload, state="failed", counts=False)
            outcome = f"failed at: {result.failure.step}"
        else:
            changed = good[-1:] != [result.hash]
            size = upload.size + size * changed
            upload = replace(upload, state="passed", counts=changed, size=size)
            outcome = f"passed, with the hash {result.hash}"
        db.put(upload)
        db.set_check(upload, result.as_data())
        if not is_repeat:
            db.record("", f"upload {upload.number} {outcome}", db.person(upload.person).name)
