"""Keep a competition's roster and its `entries/` in agreement. Every step is safe to repeat.

The roster says which submission of each entrant counts, and `entries/` holds those for the runs.
People also change that folder by hand, and so does `arena submit` where it can't open the roster.
So a sync first takes in what has changed there, and then writes what the roster says.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from arena.common import disk
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.competition import entry_folder, filing
from arena.competition.entry_folder import EntryFolder
from arena.competition.roster import questions
from arena.competition.roster.people import Roster
from arena.competition.sync import intake, output, passed_uploads
from arena.config.competitions import CONFIG, ENTRIES, require_competition
from arena.store.competition_database import CompetitionDatabase, can_open, create_database


@contextmanager
def open_roster(
    competition: Path, dry_run: bool = False, may_refill: bool = False
) -> Iterator[CompetitionDatabase]:
    """Lock the entries, and yield the database. Sync before the block and after it.

    A missing `entries/` would withdraw everybody, so it is refused unless the caller `may_refill`.
    """
    require_competition(competition)
    if not (may_refill or (competition / ENTRIES).is_dir()):
        with CompetitionDatabase(competition, dry_run=True) as db:
            if any(entry.placed for entry in db.entries()):
                raise InputError(
                    f"{competition / ENTRIES} is missing. Put it back or, to withdraw every entry, "
                    "make an empty one."
                )
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(entry_folder.locked(competition))
            create_database(competition)
        db = stack.enter_context(CompetitionDatabase(competition, dry_run))
        sync(db)
        changes = db.total_changes
        yield db
        if db.total_changes != changes:
            sync(db)


def sync(db: CompetitionDatabase) -> None:
    """File what has arrived, and write the entries that count. The entries must be locked."""
    folder = EntryFolder(db.competition)
    if not db.dry_run:
        disk.remove_drafts(db.folder / filing.FOLDER)
    held = intake.take_in(db, folder)
    passed_uploads.file_all(db)
    if not db.dry_run:
        output.write_entries(db, folder, held)
        passed_uploads.update_states(db)


def sync_before_run(config: Path, progress: Progress) -> None:
    """File what has been put into `entries/`, if the config's competition has a roster here."""
    competition = config.parent
    if config.name == CONFIG and can_open(competition) and (competition / ENTRIES).is_dir():
        # On a shared drive some files may be another account's. A run needs only to read them.
        with suppress(PermissionError), open_roster(competition) as db:
            roster = Roster(db)
            if doubts := questions.about_unmatched(roster, roster.participants()):
                progress.warn(doubts)
