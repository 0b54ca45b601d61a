"""What the site records of itself, for the day when somebody disputes a deadline."""

from datetime import datetime

from arena.common import times
from arena.common.text import count
from arena.config.settings import SubmissionTerms
from arena.store.competition_database import CompetitionDatabase
from arena.store.plan import now


def note_terms(desk: CompetitionDatabase, terms: SubmissionTerms | None) -> None:
    """Record the deadline and the quota if they have changed. None is a config with an error."""
    text = "can't be used, so no upload is refused as late"
    if terms:
        end = (
            f"the deadline is {times.to_text(terms.deadline)}" if terms.deadline else "no deadline"
        )
        text = f"{end}; {count(terms.submissions_per_day, 'upload')} a day"
    if text != desk.memo("terms"):
        with desk.changing():
            desk.keep_memo("terms", text)
            desk.record("config.yaml", text)


def note_start(desk: CompetitionDatabase) -> None:
    """So that the record can tell whether the site was there when somebody says that they tried."""
    with desk.changing():
        if seen := desk.memo("alive"):
            last = times.to_text(datetime.fromisoformat(seen))
            desk.record("", f"the site had been cut off, within a minute after {last}")
        desk.keep_memo("alive", now())
        desk.record("", "the site started")


def note_alive(desk: CompetitionDatabase) -> None:
    desk.keep_memo("alive", now())


def note_stop(desk: CompetitionDatabase) -> None:
    with desk.changing():
        desk.keep_memo("alive", "")
        desk.record("", "the site was stopped")
