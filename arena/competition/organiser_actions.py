"""Carry out an organiser's actions on the site. Each is recorded, or is refused as a whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from msgspec.structs import replace

from arena.common import times
from arena.common.errors import InputError
from arena.common.text import join_words, safe_name
from arena.competition import uploads
from arena.competition.roster import changes, people
from arena.competition.roster.people import Roster
from arena.config import lineup
from arena.config.settings import MAX_GAMES_PER_BOT, SubmissionTerms
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import UNCHECKED, FinalRequest, Person
from arena.store.run_database import is_run
from arena.store.run_folder import RESULTS


def withdraw(db: CompetitionDatabase, by: Person, entrant: int, reason: str = "") -> None:
    with _roster_before_final(db) as roster:
        changes.withdraw(roster, by.name, roster.people[entrant], reason)


def readmit(db: CompetitionDatabase, by: Person, entrant: int) -> None:
    with _roster_before_final(db) as roster:
        changes.restore(roster, by.name, roster.people[entrant])


def extend(
    db: CompetitionDatabase,
    by: Person,
    entrant: int,
    until: str,
    terms: SubmissionTerms,
    reason: str = "",
) -> None:
    """Give an entrant a later deadline. With an empty `until`, end their extra time."""
    if not terms.deadline:
        raise InputError("There is no deadline to extend. Set `deadline` in config.yaml.")
    try:
        moment, cause = times.parse(until, terms.deadline.tzinfo), ""
    except InputError as error:
        moment, cause = None, f"{error} "
    moment = moment and terms.in_deadline_zone(moment)
    if until.strip() and not (moment and moment > terms.deadline):
        raise InputError(
            f"{cause}Give a time that is later than everybody's deadline, "
            f"{times.to_text(terms.deadline)}, "
            f"written as {times.format_without_zone(terms.deadline)}."
        )
    with _roster_before_final(db):
        person = db.person(entrant)
        what = f"gave time until {times.to_text(moment)}" if moment else "ended the later deadline"
        past = times.now() - timedelta(seconds=1)
        if not moment and person.deadline and past > terms.deadline:
            # Keep the extra time that has elapsed, so that uploads made in it don't become late.
            moment = terms.in_deadline_zone(min(past, datetime.fromisoformat(person.deadline)))
        db.put(replace(person, deadline=moment.isoformat() if moment else ""))
        db.record(by.name, changes.add_reason(reason, what), person.name)


def check_again(db: CompetitionDatabase, by: Person, entrant: int, number: int) -> None:
    """Queue a failed or late upload again, such as after an extension. It keeps its time."""
    with _roster_before_final(db):
        person = db.person(entrant)
        upload = next((each for each in db.uploads_of(entrant) if each.number == number), None)
        if person.withdrawn or not upload or upload.state not in ("failed", "late"):
            raise InputError("Only a failed or late upload of a current entrant is checked again.")
        db.put(replace(upload, state="waiting"))
        db.record(by.name, f"had upload {number} checked again", person.name)


def why_no_final(db: CompetitionDatabase, terms: SubmissionTerms, at: datetime) -> str:
    """Return why a final can't start yet, or "". With no deadline, the final closes uploads."""
    if terms.deadline and at <= terms.deadline:
        return f"The final comes after the deadline, {times.to_text(terms.deadline)}."
    due = db.uploads(*UNCHECKED, "passed") or uploads.find_machine_faults(db)
    if not (due or is_run(db.run_folder())):
        return "There can be a final once somebody has handed in a bot that plays."
    entrants = [each for each in db.people() if each.is_entrant and not each.withdrawn]
    ends = {each.name: uploads.deadline_of(each, terms) for each in entrants}
    late = [f"{name} until {times.to_text(end)}" for name, end in ends.items() if end and at <= end]
    return f"Some may still upload: {join_words(late)}. Wait, or end that." if late else ""


def call_final(
    db: CompetitionDatabase, by: Person, top: int, games: int, terms: SubmissionTerms
) -> None:
    """Request a final, of all entrants if `top` is 0. The last uploads are played first."""
    if not (0 <= top <= lineup.MAX_BOTS and 0 <= games <= MAX_GAMES_PER_BOT):
        raise InputError(
            f"A final has 1 to {lineup.MAX_BOTS} bots, and 1 to {MAX_GAMES_PER_BOT:,} games a bot."
        )
    with _roster_before_final(db):
        if reason := why_no_final(db, terms, times.now()):
            raise InputError(reason)
        taken = {path.name.casefold() for path in (db.competition / RESULTS).glob("*")}
        taken |= {each.run.casefold() for each in db.finals()}
        run = safe_name(f"{db.get_value('run')[:40]}-final", taken)
        whom = f"the top {top}" if top else "all entrants"
        uploads.retry_machine_faults(db)
        db.put(FinalRequest(db.next_id(FinalRequest), top, games, run))
        length = f", with {games:,} games each or more" if games else ""
        db.record(by.name, f"called a final of {whom}{length}")


def set_final_aside(db: CompetitionDatabase, by: Person) -> None:
    with db.transaction():
        if final := db.final():
            db.put(replace(final, state="set aside"))
            db.record(by.name, f"set the final aside; its games stay in {RESULTS / final.run}")


@contextmanager
def _roster_before_final(db: CompetitionDatabase) -> Iterator[Roster]:
    with people.changing(db) as roster:
        changes.require_no_final(roster)
        yield roster
