"""File the site's uploads that have passed their check, and keep their states up to date."""

from msgspec.structs import replace

from arena.common.text import one_line
from arena.competition import filing
from arena.competition.roster import people
from arena.competition.roster.people import Roster
from arena.config import entry_loading
from arena.config.competitions import ENTRIES
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import State, Submission, Upload
from arena.store.plan import HandIn


def file_all(db: CompetitionDatabase) -> None:
    """File each upload that has passed. It stays `passed` until its entry has been written."""
    if not db.uploads("passed"):
        return
    with people.changing(db) as roster:
        for upload in _not_filed(roster, "passed"):
            if db.packed_path(upload).exists():
                filing.file_submission(roster, roster.people[upload.person], _describe(db, upload))
            else:
                # Somebody has deleted the packed zip, and another check writes it again.
                db.put(replace(upload, state="waiting"))


def adopt_filed(roster: Roster) -> None:
    """Add the good uploads that are not due to be filed: version 0.1.0's, and withdrawn ones.

    A new entry counts as taken out until its file is seen.
    """
    for upload in _not_filed(roster, "filed", "overtaken", "withdrawn"):
        entrant = roster.people[upload.person]
        if upload.state == "withdrawn" and not (
            upload.hash and roster.db.packed_path(upload).exists()
        ):
            continue
        if not (key := entrant.entry):
            roster.update_entry(key := roster.add_entry(entrant).key, taken_out=True)
        filing.keep(roster, key, replace(_describe(roster.db, upload), accepted=True))


def update_states(db: CompetitionDatabase) -> None:
    """Mark each entrant's last good upload as `filed` if it is in `entries/`, and no other."""
    if not db.uploads("passed", "filed", "overtaken"):
        return
    with people.changing(db) as roster:
        waiting = {upload.id for upload in _not_filed(roster, "passed")}
        uploads = [u for u in db.uploads("passed", "filed", "overtaken") if u.id not in waiting]
        last = {upload.person: upload for upload in uploads}
        for upload in uploads:
            entrant, is_last = roster.people[upload.person], last[upload.person] == upload
            entry = roster.entries.get(entrant.entry)
            is_there = is_last and entry and entry.placed == upload.hash
            state: State = "filed" if is_there else "overtaken"
            if state == upload.state or (entrant.withdrawn and upload.state != "passed"):
                continue
            db.put(replace(upload, state=state))
            if is_last and upload.state != "passed":
                what = "is back" if is_there else "was replaced or removed"
                db.record("", f"upload {upload.number} {what} in {ENTRIES}/", entrant.name)


def _not_filed(roster: Roster, *states: State) -> list[Upload]:
    filed = {each.upload for key in roster.entries for each in roster.submissions(key)}
    return [upload for upload in roster.db.uploads(*states) if upload.id not in filed]


def _describe(db: CompetitionDatabase, upload: Upload) -> Submission:
    packed = db.packed_path(upload)
    file = packed.relative_to(db.folder).as_posix()
    command = one_line(" ".join(entry_loading.identify(packed).run))
    hand_in = HandIn(submitted=upload.at)
    return Submission("site", hand_in, upload.hash, file, command, upload=upload.id)
