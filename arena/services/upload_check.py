"""Checks one upload in the sandbox, as `arena submit` would, and notes what came of it."""

import shutil
import zipfile
from pathlib import Path

from msgspec.structs import replace

from arena.common import disk
from arena.common.errors import HostError
from arena.common.limits import MB
from arena.common.progress import Progress
from arena.competition import packing, uploads
from arena.competition.folder import CompetitionFolder
from arena.devtools.check import check_all
from arena.devtools.check_result import CheckResult, Failure
from arena.devtools.temp_workspace import open_temp_workspace
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry
from arena.host.workspace import Workspace
from arena.store.competition_database import CompetitionDatabase, Upload


def vet(premises: CompetitionFolder, number: int, progress: Progress) -> None:
    """Where the machine fails, this raises and the upload stays unchecked."""
    config = premises.config()
    with CompetitionDatabase(premises.folder) as desk:
        upload = desk.upload(number)
        if uploads.refuse_if_late(desk, config.terms, upload):
            return
        files, name = desk.files_of(upload), desk.person(upload.person).name
        entry = Entry(name, files / upload.files[0] if len(upload.files) == 1 else files)
        stored = sum(each.size for each in desk.uploads_of(upload.person))
        premises.checks.mkdir(parents=True, exist_ok=True)
        with open_temp_workspace(config.execution, [], progress, premises.checks) as workspace:
            workspace.builds = premises.builds
            packed, size = workspace.folder / "entry.zip", 0
            try:
                size = _pack(workspace, entry, packed)
                if stored + size > config.terms.stored_mb * MB:
                    raise BrokenEntry(uploads.too_much_stored(config.terms))
                (checkup,) = check_all(workspace, [Entry(name, packed)])
            except BrokenEntry as error:
                checkup = CheckResult(name, failure=Failure("manifest", error.message))
            if checkup.failure and shutil.disk_usage(workspace.folder).free < MB:
                raise HostError(f"The disk of {workspace.folder.parent} is full. Free some space.")
            if not checkup.failure:
                disk.remove_drafts(desk.packed(upload).parent)
                with disk.replacing(desk.packed(upload), durable=True) as draft:
                    shutil.copyfile(packed, draft)
        _conclude(desk, upload, checkup, size)


def give_up(desk: CompetitionDatabase, upload: Upload) -> None:
    """It would otherwise hold up its owner's later uploads, and the final, for ever."""
    problem = "arena's own process ended, each time that it tried this upload."
    failure = Failure(
        "the check itself", problem, "Tell the organiser, who can have it tried again."
    )
    _conclude(desk, upload, CheckResult(desk.person(upload.person).name, failure=failure), 0)


def _pack(workspace: Workspace, entry: Entry, packed: Path) -> int:
    """Returns its size when it is unpacked."""
    packing.pack(entry, packed, workspace.private)
    with zipfile.ZipFile(packed) as archive:
        return sum(member.file_size for member in archive.infolist())


def _conclude(desk: CompetitionDatabase, upload: Upload, checkup: CheckResult, size: int) -> None:
    with desk.changing():
        if desk.upload(upload.id).state != "checking":
            return
        good = [each.hash for each in desk.uploads_of(upload.person) if each.is_good]
        machine_fault = bool(checkup.failure and checkup.failure.machine_fault)
        is_repeat = machine_fault and upload.machine_fault
        upload = replace(upload, hash=checkup.hash, pace_s=checkup.pace_s, provisional=False)
        upload = replace(upload, machine_fault=machine_fault)
        if checkup.failure:
            upload = replace(upload, state="failed", counts=False)
            outcome = f"failed at: {checkup.failure.step}"
        else:
            changed = good[-1:] != [checkup.hash]
            size = upload.size + size * changed
            upload = replace(upload, state="passed", counts=changed, size=size)
            outcome = f"passed, with the hash {checkup.hash}"
        desk.put(upload)
        desk.keep_check(upload, checkup.as_data())
        if not is_repeat:
            desk.record("", f"upload {upload.number} {outcome}", checkup.name)
