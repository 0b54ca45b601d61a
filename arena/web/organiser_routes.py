"""The organiser's routes."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import flask

from arena.common import times
from arena.common.errors import InputError
from arena.common.text import listing, spreadsheet_csv
from arena.competition import organiser_actions, uploads
from arena.config.schema import parse_integer
from arena.services import snapshot
from arena.services.__main__ import TROUBLES, WARNINGS
from arena.services.snapshot import Part
from arena.store.competition_database import Person
from arena.web import class_list, entrant_files, upload_status
from arena.web.access import PART, Access, Routes
from arena.web.request_context import Visit, download, see

HOME = "/organiser"
_PERSON = f"{HOME}/entrants/<int:number>"
_EVENTS_AT_HOME, _EVENTS_ON_A_PAGE = 12, 1000
_NO_FINAL = "The final comes after the deadline, which is unknown until config.yaml is mended."
routes = Routes()


@routes.get(HOME, Access.ORGANISER)
def home(visit: Visit) -> flask.Response:
    desk, lines = visit.desk, list(class_list.lines(visit))
    return visit.page(
        "organiser.html",
        lines=lines,
        names={line.person.id: line.person.name for line in lines},
        queue=[*desk.uploads("checking"), *uploads.queue(desk)],
        troubles=list(_troubles(visit)),
        warnings=list(filter(None, desk.memo(WARNINGS).split("\n\n"))),
        events=desk.events(_EVENTS_AT_HOME),
        files={part: _csv_files(visit, part) for part in snapshot.PARTS if visit.board(part)},
        final_is_over=class_list.final_is_over(visit),
        no_final=(visit.config_error and _NO_FINAL)
        or organiser_actions.why_no_final(desk, visit.config.terms, visit.at),
    )


@routes.get(_PERSON, Access.ORGANISER)
def person_page(visit: Visit, number: int) -> flask.Response:
    person = _entrant(visit, number)
    return visit.page(
        "person.html",
        owner=person,
        without_zone=times.format_without_zone,
        stories=upload_status.all_of(visit, person),
        sheets={part: upload_status.sheet_of(visit, person, part) for part in snapshot.PARTS},
        events=visit.desk.events(_EVENTS_ON_A_PAGE, about=person.name),
    )


@routes.get(f"{_PERSON}/uploads/<int:upload>", Access.ORGANISER)
def upload_page(visit: Visit, number: int, upload: int) -> flask.Response:
    return entrant_files.upload(visit, _entrant(visit, number), upload)


@routes.get(f"{_PERSON}/{PART}/games/<int:game>", Access.ORGANISER)
def game_page(visit: Visit, number: int, part: Part, game: int) -> flask.Response:
    return entrant_files.game(visit, _entrant(visit, number), part, game)


@routes.get(f"{_PERSON}/{PART}/logs/<int:version>", Access.ORGANISER)
def logs(visit: Visit, number: int, part: Part, version: int) -> flask.Response:
    return entrant_files.logs(visit, _entrant(visit, number), part, version)


@routes.get(f"{_PERSON}/{PART}/feedback.zip", Access.ORGANISER)
def feedback(visit: Visit, number: int, part: Part) -> flask.Response:
    return entrant_files.feedback_zip(visit, _entrant(visit, number), part)


@routes.post(f"{_PERSON}/withdraw", Access.ORGANISER)
def withdraw(visit: Visit, number: int) -> flask.Response:
    _require_sure()
    return _act_on(visit, number, organiser_actions.withdraw, flask.request.form.get("reason", ""))


@routes.post(f"{_PERSON}/readmit", Access.ORGANISER)
def readmit(visit: Visit, number: int) -> flask.Response:
    return _act_on(visit, number, organiser_actions.readmit)


@routes.post(f"{_PERSON}/extend", Access.ORGANISER)
def extend(visit: Visit, number: int) -> flask.Response:
    until, reason = (flask.request.form.get(key, "") for key in ("until", "reason"))
    return _act_on(visit, number, organiser_actions.extend, until, visit.config.terms, reason)


@routes.post(f"{_PERSON}/uploads/<int:upload>/again", Access.ORGANISER)
def check_again(visit: Visit, number: int, upload: int) -> flask.Response:
    return _act_on(visit, number, organiser_actions.check_again, upload)


@routes.post(f"{HOME}/final", Access.ORGANISER)
def call_final(visit: Visit) -> flask.Response:
    if visit.config_error:
        flask.abort(400, _NO_FINAL)
    numbers = (parse_integer(flask.request.form.get(key) or "0") for key in ("top", "games"))
    top, games = (-1 if number is None else number for number in numbers)
    _act(visit, organiser_actions.call_final, top, games, visit.config.terms)
    return see("/")


@routes.post(f"{HOME}/final/aside", Access.ORGANISER)
def set_final_aside(visit: Visit) -> flask.Response:
    _require_sure()
    _act(visit, organiser_actions.set_final_aside)
    return see(HOME)


@routes.get(f"{HOME}/record", Access.ORGANISER)
def record_page(visit: Visit) -> flask.Response:
    return visit.page("events.html", events=visit.desk.events(_EVENTS_ON_A_PAGE))


@routes.get(f"{HOME}/record.csv", Access.ORGANISER)
def record(visit: Visit) -> flask.Response:
    events = reversed(visit.desk.events())
    rows = ([each.at, each.who, each.what, each.whom] for each in events)
    return _csv("record.csv", [["at", "who", "what", "whom"], *rows])


@routes.get(f"{HOME}/class.csv", Access.ORGANISER)
def class_sheet(visit: Visit) -> flask.Response:
    for part in snapshot.PARTS:
        # A sheet with its grades missing would look like a whole one.
        visit.require_shown(part)
    return _csv("class.csv", class_list.table(visit))


@routes.get(f"{HOME}/{PART}/<name>.csv", Access.ORGANISER)
def run_file(visit: Visit, part: Part, name: str) -> flask.Response:
    if name not in _csv_files(visit, part):
        flask.abort(404, "The run has no such file.")
    return download((visit.run(part) / f"{name}.csv").read_bytes(), "text/csv", f"{name}.csv")


def _troubles(visit: Visit) -> Iterator[tuple[str, str]]:
    if mistake := visit.config_error:
        yield (
            "config.yaml can't be used, so nothing is checked or entered until it is mended",
            f"{mistake}\n\nUntil then real names are hidden from everybody else. Uploads are "
            "stored, and compared with the deadline afterwards.",
        )
    if not uploads.has_room(visit.desk):
        yield (
            "The disk is full, so uploads are refused",
            f"Free some space on the disk of {visit.desk.competition}, but not in that folder.",
        )
    if failed := uploads.failed_by_machine(visit.desk):
        names = listing([visit.desk.person(upload.person).name for upload in failed], 20)
        yield (
            "This machine lacks something that some uploads need, so they do not play",
            f"They are from {names}, whose pages have the cause. They are checked again every ten "
            "minutes, and for the last time when you call the final.",
        )
    for role, title in TROUBLES.items():
        if (text := visit.desk.memo(role)) and text != mistake:
            yield title, text


def _csv_files(visit: Visit, part: Part) -> list[str]:
    """A final has none until it is over, so that nobody grades by half of it."""
    if part == "final" and not class_list.final_is_over(visit):
        return []
    return sorted(path.stem for path in visit.run(part).glob("[a-z]*.csv"))


def _csv(name: str, rows: Iterable[Sequence[str]]) -> flask.Response:
    return download(spreadsheet_csv(rows), "text/csv", name)


def _entrant(visit: Visit, number: int) -> Person:
    found = (each for each in visit.desk.people() if each.id == number and not each.organiser)
    return next(found, None) or flask.abort(404, "There is no such entrant.")


def _require_sure() -> None:
    if not flask.request.form.get("sure"):
        flask.abort(400, "Tick the box to say that you are sure.")


def _act_on(
    visit: Visit, number: int, act: Callable[..., None], *details: object
) -> flask.Response:
    _act(visit, act, _entrant(visit, number).id, *details)
    return see(f"{HOME}/entrants/{number}")


def _act(visit: Visit, act: Callable[..., None], *details: object) -> None:
    try:
        act(visit.desk, visit.member, *details)
    except InputError as error:
        flask.abort(400, str(error))
