"""Describe the status of each of an entrant's uploads, for the pages and for `arena submit`."""

from typing import NamedTuple

import flask

from arena.devtools.check_result import CheckResult
from arena.services.results_snapshot import EntrantResults
from arena.store.competition_records import Person, Upload
from arena.web.request_context import RequestContext

_HELD_UP = " The site is held up, and shows the organiser why. Nothing is lost."
_MACHINE_FAULT = (
    "The site's machine lacks something that it needs, and the organiser is shown that. Unless a "
    "later upload passes, it is checked again until the final, and keeps its time."
)


class UploadStatus(NamedTuple):
    upload: Upload
    word: str
    message: str


def load_all(context: RequestContext, person: Person) -> list[UploadStatus]:
    """Return the status of each of the person's uploads, the latest first."""
    own = context.db.uploads_of(person.id)
    ladder = context.unfiltered_snapshots["ladder"]
    results = (ladder and ladder.entrants.get(person.entry)) or EntrantResults()
    last_good = next((upload for upload in reversed(own) if upload.is_accepted), None)
    delay = _HELD_UP * context.has_config_or_ladder_error

    def word_and_message(upload: Upload) -> tuple[str, str]:
        if upload.state == "waiting":
            queue = context.queue
            position = next((n for n, each in enumerate(queue, 1) if each.id == upload.id), 1)
            message = f"It is number {position} of {max(len(queue), 1)} in the queue.{delay}"
            if upload.provisional:
                message += " It counts if it came before the deadline, which is checked later."
            return "waiting", message
        if upload.state == "late":
            return "late", "It came after the deadline, so it does not count. Ask the organiser."
        if upload.state == "checking":
            return "checking", "It is being built and tried in the sandbox."
        if upload.state == "withdrawn" or (person.withdrawn and upload.is_accepted):
            return "withdrawn", "The organiser has withdrawn it."
        if upload.state == "failed":
            earlier = " The last good version goes on playing." * bool(last_good or results.hash)
            if upload.machine_fault:
                return "failed", f"{_MACHINE_FAULT}{earlier}"
            return "failed", f"It failed its check, and is not counted against the quota.{earlier}"
        if upload != last_good:
            return "replaced", "It passed its check, and a later upload has taken its place."
        if upload.state == "overtaken":
            return "replaced", "It passed its check, but the organiser has replaced or removed it."
        if upload.hash == results.unplayable_hash:
            return "unplayable", "It passed its check, but could not start for its games."
        same = " Its files are those of the one before." * (not upload.counts)
        if upload.hash == results.hash:
            return "playing", f"It passed its check, and is on the ladder.{same}"
        return "entering", f"It passed its check, and is about to enter the ladder.{delay}"

    return [UploadStatus(upload, *word_and_message(upload)) for upload in reversed(own)]


def load(context: RequestContext, number: int) -> UploadStatus:
    matches = (each for each in load_all(context, context.owner) if each.upload.number == number)
    return next(matches, None) or flask.abort(404, "There is no upload of that number.")


def load_check(context: RequestContext, upload: Upload) -> CheckResult | None:
    data = context.db.get_check(upload)
    return CheckResult.from_data(data) if data else None
