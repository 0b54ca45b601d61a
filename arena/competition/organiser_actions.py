"""What an organiser can do on the site. Each act goes into the record, or is refused whole."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from arena.common import times
from arena.common.errors import InputError
from arena.common.text import listing, one_line, safe_name
from arena.competition import uploads
from arena.config import lineup
from arena.config.settings import MAX_GAMES_PER_BOT, SubmissionTerms
from arena.store.competition_database import UNCHECKED, CompetitionDatabase, FinalOrder, Person
from arena.store.database import is_run
from arena.store.folder import RESULTS


def withdraw(desk: CompetitionDatabase, by: Person, entrant: int, reason: str = "") -> None:
    """Take an entrant off the ladder, and put their unfiled uploads on hold."""
    with desk.changing():
        _require_no_final(desk)
        person = desk.person(entrant)
        desk.put(replace(person, withdrawn=True))
        for upload in desk.uploads_of(entrant):
            if upload.state in (*UNCHECKED, "passed"):
                desk.put(replace(upload, state="withdrawn"))
        desk.record(by.name, _with(reason, "withdrew the entry"), person.name)


def readmit(desk: CompetitionDatabase, by: Person, entrant: int) -> None:
    """Undo a withdrawal. Each upload goes on from where it was."""
    with desk.changing():
        _require_no_final(desk)
        person = desk.person(entrant)
        desk.put(replace(person, withdrawn=False))
        for upload in desk.uploads_of(entrant):
            if upload.state == "withdrawn":
                check = desk.check_of(upload)
                desk.put(replace(upload, state="passed" if check and check["ok"] else "waiting"))
        desk.record(by.name, "restored the entry, and allowed uploads again", person.name)


def extend(
    desk: CompetitionDatabase,
    by: Person,
    entrant: int,
    until: str,
    terms: SubmissionTerms,
    reason: str = "",
) -> None:
    """With no `until`, the entrant's extra time ends."""
    if not terms.deadline:
        raise InputError("There is no deadline to extend. Set `deadline` in config.yaml.")
    moment = times.parse(until, terms.deadline.tzinfo)
    moment = moment and terms.on_the_clock(moment)
    if until.strip() and not (moment and moment > terms.deadline):
        raise InputError(
            f"Give a time that is later than everybody's deadline, "
            f"{times.to_text(terms.deadline)}, "
            f"written as {times.format_without_zone(terms.deadline)}."
        )
    with desk.changing():
        _require_no_final(desk)
        person = desk.person(entrant)
        what = f"gave time until {times.to_text(moment)}" if moment else "ended the later deadline"
        past = times.now() - timedelta(seconds=1)
        if not moment and person.deadline and past > terms.deadline:
            # What they have sent meanwhile must not come to look late.
            moment = terms.on_the_clock(min(past, datetime.fromisoformat(person.deadline)))
        desk.put(replace(person, deadline=moment.isoformat() if moment else ""))
        desk.record(by.name, _with(reason, what), person.name)


def check_again(desk: CompetitionDatabase, by: Person, entrant: int, number: int) -> None:
    """Queue a failed or late upload again, such as after an extension. It keeps its time."""
    with desk.changing():
        _require_no_final(desk)
        person = desk.person(entrant)
        found = [each for each in desk.uploads_of(entrant) if each.number == number]
        if person.withdrawn or not found or found[0].state not in ("failed", "late"):
            raise InputError("Only a failed or late upload of a current entrant is checked again.")
        desk.put(replace(found[0], state="waiting"))
        desk.record(by.name, f"had upload {number} checked again", person.name)


def why_no_final(desk: CompetitionDatabase, terms: SubmissionTerms, at: datetime) -> str:
    """With no deadline, the final itself closes the uploads."""
    if terms.deadline and at <= terms.deadline:
        return f"The final comes after the deadline, {times.to_text(terms.deadline)}."
    due = desk.uploads(*UNCHECKED, "passed") or uploads.failed_by_machine(desk)
    if not (due or is_run(desk.run())):
        return "There can be a final once somebody has handed in a bot that plays."
    entrants = [each for each in desk.people() if not each.withdrawn]
    ends = {each.name: uploads.deadline_of(each, terms) for each in entrants}
    late = [f"{name} until {times.to_text(end)}" for name, end in ends.items() if end and at <= end]
    return f"Some may still upload: {listing(late)}. Wait, or end that." if late else ""


def call_final(
    desk: CompetitionDatabase, by: Person, top: int, games: int, terms: SubmissionTerms
) -> None:
    """Of all entrants, with a `top` of 0. The last uploads are checked and played first."""
    if not (0 <= top <= lineup.MAX_BOTS and 0 <= games <= MAX_GAMES_PER_BOT):
        raise InputError(
            f"A final has 1 to {lineup.MAX_BOTS} bots, and 1 to {MAX_GAMES_PER_BOT:,} games a bot."
        )
    with desk.changing():
        _require_no_final(desk)
        if obstacle := why_no_final(desk, terms, times.now()):
            raise InputError(obstacle)
        results = desk.competition / RESULTS
        taken = {path.name.casefold() for path in results.glob("*")}
        taken |= {each.run.casefold() for each in desk.finals()}
        run = safe_name(f"{desk.memo('run')[:40]}-final", taken)
        whom = f"the top {top}" if top else "all entrants"
        uploads.retry_machine_faults(desk)
        desk.put(FinalOrder(desk.next_id(FinalOrder), top, games, run))
        length = f", with {games:,} games each or more" if games else ""
        desk.record(by.name, f"called a final of {whom}{length}")


def set_final_aside(desk: CompetitionDatabase, by: Person) -> None:
    with desk.changing():
        if final := desk.final():
            desk.put(replace(final, state="set aside"))
            desk.record(by.name, f"set the final aside; its games stay in {RESULTS / final.run}")


def _require_no_final(desk: CompetitionDatabase) -> None:
    if desk.final():
        raise InputError("A final has been called, and fixes the entries. Set it aside first.")


def _with(reason: str, what: str) -> str:
    return f"{what}: {one_line(reason.strip())}" if reason.strip() else what
