"""How each of an entrant's uploads stands, in the words of the pages and of `arena submit`."""

from typing import NamedTuple

import flask

from arena.common import times
from arena.competition import uploads
from arena.competition.site_messages import Status
from arena.devtools.check_result import CheckResult
from arena.entries.entry import name_key
from arena.services.snapshot import Part, Sheet
from arena.store.competition_database import UNCHECKED, Person, Upload
from arena.web.request_context import Visit

_MACHINE_FAULT = (
    "The site's machine lacks something that it needs, and the organiser is shown that. Unless a "
    "later upload passes, it is checked again until the final, and keeps its time."
)


class Story(NamedTuple):
    upload: Upload
    word: str
    says: str


def sheet_of(visit: Visit, person: Person, part: Part = "ladder") -> Sheet | None:
    drawn = visit.board(part)
    return drawn.sheets.get(name_key(person.name)) if drawn else None


def of(visit: Visit, person: Person, own: list[Upload], queue: list[Upload]) -> list[Story]:
    """The latest first."""
    drawn = visit.stored_board("ladder")
    sheet = (drawn and drawn.sheets.get(name_key(person.name))) or Sheet("")
    good = next((upload for upload in reversed(own) if upload.is_good), None)

    stopped = visit.config_error or visit.desk.memo("steward")
    delay = " The site is held up, and shows the organiser why. Nothing is lost." * bool(stopped)

    def told(upload: Upload) -> tuple[str, str]:
        if upload.state == "waiting":
            place = next((n for n, each in enumerate(queue, 1) if each.id == upload.id), 1)
            says = f"It is number {place} of {max(len(queue), 1)} in the queue.{delay}"
            if upload.provisional:
                says += " It counts if it came before the deadline, which is checked later."
            return "waiting", says
        if upload.state == "late":
            return "late", "It came after the deadline, so it does not count. Ask the organiser."
        if upload.state == "checking":
            return "checking", "It is being built and tried in the sandbox."
        if upload.state == "withdrawn" or (person.withdrawn and upload.is_good):
            return "withdrawn", "The organiser has withdrawn it."
        if upload.state == "failed":
            stands = " The last good version goes on playing." * bool(good or sheet.hash)
            if upload.machine_fault:
                return "failed", f"{_MACHINE_FAULT}{stands}"
            return "failed", f"It failed its check, and is not counted against the quota.{stands}"
        if upload != good:
            return "replaced", "It passed its check, and a later upload has taken its place."
        if upload.state == "overtaken":
            return "replaced", "It passed its check, but the organiser has replaced or removed it."
        if upload.hash == sheet.unplayable:
            return "unplayable", "It passed its check, but could not start for its games."
        same = " Its files are those of the one before." * (not upload.counts)
        if upload.hash == sheet.hash:
            return "playing", f"It passed its check, and is on the ladder.{same}"
        return "entering", f"It passed its check, and is about to enter the ladder.{delay}"

    return [Story(upload, *told(upload)) for upload in reversed(own)]


def all_of(visit: Visit, person: Person) -> list[Story]:
    return of(visit, person, visit.desk.uploads_of(person.id), uploads.queue(visit.desk))


def numbered(visit: Visit, person: Person, number: int) -> Story:
    found = (each for each in all_of(visit, person) if each.upload.number == number)
    return next(found, None) or flask.abort(404, "There is no upload of that number.")


def checkup_of(visit: Visit, story: Story) -> CheckResult | None:
    data = visit.desk.check_of(story.upload)
    return CheckResult.from_data(data) if data else None


def status_of(visit: Visit, story: Story) -> Status:
    upload = story.upload
    check = None if upload.state == "withdrawn" else visit.desk.check_of(upload)
    done = upload.state not in UNCHECKED
    at = times.format_with_offset(visit.moment(upload.at))
    return Status(upload.number, at, done, story.says, check)
