"""Record the site's own events, as evidence in a dispute about a deadline."""

from datetime import datetime

from arena.common import times
from arena.common.text import count
from arena.config.settings import SubmissionTerms
from arena.store.competition_database import CompetitionDatabase


def record_terms(db: CompetitionDatabase, terms: SubmissionTerms | None) -> None:
    """Record the deadline and the quota if they have changed. None means an invalid config."""
    text = "can't be used, so no upload is refused as late"
    if terms:
        end = (
            f"the deadline is {times.to_text(terms.deadline)}" if terms.deadline else "no deadline"
        )
        text = f"{end}; {count(terms.submissions_per_day, 'upload')} a day"
    if text != db.get_value("terms"):
        with db.transaction():
            db.set_value("terms", text)
            db.record("config.yaml", text)


def record_start(db: CompetitionDatabase) -> None:
    """Record that the site has started, and when it was last alive if it was killed."""
    with db.transaction():
        if heartbeat := db.get_value("alive"):
            last = times.to_text(datetime.fromisoformat(heartbeat))
            db.record("", f"the site had been cut off, within a minute after {last}")
        record_heartbeat(db)
        db.record("", "the site started")


def record_heartbeat(db: CompetitionDatabase) -> None:
    db.set_value("alive", times.now().isoformat())


def record_stop(db: CompetitionDatabase) -> None:
    with db.transaction():
        db.set_value("alive", "")
        db.record("", "the site was stopped")
