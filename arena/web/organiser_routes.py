"""Serve the organiser's pages, forms and CSV files."""

from collections.abc import Callable, Iterator

import flask

from arena.common.errors import InputError
from arena.common.text import join_words, spreadsheet_csv
from arena.competition import organiser_actions, uploads
from arena.competition.grading import orders
from arena.competition.roster.people import Roster
from arena.config.value_reader import parse_integer
from arena.services.process_roles import WARNINGS_KEY, Role
from arena.services.results_snapshot import ORGANISER_ENTRANTS_URL, PARTS, Part
from arena.web import class_list, upload_status
from arena.web.access import PART, Access, Routes
from arena.web.request_context import RequestContext, download, redirect

_ENTRANT = f"{ORGANISER_ENTRANTS_URL}/<int:entrant>"
_EVENTS_ON_HOME_PAGE, _EVENTS_PER_PAGE = 12, 1000
_NO_FINAL = "The final comes after the deadline, which is unknown until config.yaml is fixed."
_Action = Callable[..., None]
routes = Routes("organiser", Access.ORGANISER)
BLUEPRINTS = (routes,)


@routes.get("/organiser")
def home(context: RequestContext) -> flask.Response:
    db, entrants = context.db, class_list.list_entrants(context)
    return context.render(
        "organiser.html",
        entrants=entrants,
        names={each.id: each.name for each in db.people()},
        queue=[*db.uploads("checking"), *context.queue],
        problems=list(_list_problems(context)),
        warnings=list(filter(None, db.get_value(WARNINGS_KEY).split("\n\n"))),
        events=db.events(_EVENTS_ON_HOME_PAGE),
        files={part: _list_csv_files(context, part) for part in PARTS if context.snapshot(part)},
        grading=orders.read(db),
        final_is_over=class_list.is_final_over(context),
        no_final=(context.config_error and _NO_FINAL)
        or organiser_actions.why_no_final(db, context.config.terms, context.arrived_at),
    )


@routes.get(_ENTRANT)
def entrant_page(context: RequestContext) -> flask.Response:
    owner = context.owner
    statuses = upload_status.load_all(context, owner)
    roster = Roster(context.db)
    members = roster.members(owner)
    ids = [id for person in (owner, *members) for id in roster.merged_ids(person)]
    return context.render(
        "person.html",
        owner=owner,
        members=members,
        statuses=statuses,
        submissions=[each for each in reversed(roster.history(owner)) if not each.upload],
        counted=roster.counted(owner.entry),
        events=context.db.events(_EVENTS_PER_PAGE, about=ids),
    )


@routes.post(f"{_ENTRANT}/withdraw")
def withdraw(context: RequestContext) -> flask.Response:
    _require_confirmation()
    reason = flask.request.form.get("reason", "")
    return _apply_to_owner(context, organiser_actions.withdraw, reason)


@routes.post(f"{_ENTRANT}/readmit")
def readmit(context: RequestContext) -> flask.Response:
    return _apply_to_owner(context, organiser_actions.readmit)


@routes.post(f"{_ENTRANT}/extend")
def extend(context: RequestContext) -> flask.Response:
    until, reason = (flask.request.form.get(key, "") for key in ("until", "reason"))
    return _apply_to_owner(context, organiser_actions.extend, until, context.config.terms, reason)


@routes.post(f"{_ENTRANT}/uploads/<int:number>/again")
def check_again(context: RequestContext, number: int) -> flask.Response:
    return _apply_to_owner(context, organiser_actions.check_again, number)


@routes.post("/organiser/final")
def call_final(context: RequestContext) -> flask.Response:
    if context.config_error:
        flask.abort(400, _NO_FINAL)
    numbers = (parse_integer(flask.request.form.get(key) or "0") for key in ("top", "games"))
    top, games = (-1 if number is None else number for number in numbers)
    return _apply(context, "/", organiser_actions.call_final, top, games, context.config.terms)


@routes.post("/organiser/final/aside")
def set_final_aside(context: RequestContext) -> flask.Response:
    _require_confirmation()
    return _apply(context, "/organiser", organiser_actions.set_final_aside)


@routes.post("/organiser/grades")
def order_grades(context: RequestContext) -> flask.Response:
    sent, column = flask.request.files.get("export"), flask.request.form.get("column", "")
    export = sent.read() if sent else None
    return _apply(context, "/organiser#grades", orders.place, export, column)


@routes.get("/organiser/grades/<name>")
def grades_file(context: RequestContext, name: str) -> flask.Response:
    order, path = orders.read(context.db), orders.path_of(context.db, name)
    if not (order and name in order.files and path.is_file()):
        flask.abort(404, "There is no such file. Grade the class first.")
    mimetype = "application/zip" if name == orders.FEEDBACK else "text/csv"
    return download(path.read_bytes(), mimetype, name)


@routes.get("/organiser/record")
def record_page(context: RequestContext) -> flask.Response:
    return context.render("events.html", events=context.db.events(_EVENTS_PER_PAGE))


@routes.get("/organiser/record.csv")
def record_csv(context: RequestContext) -> flask.Response:
    rows = ([each.at, each.who, each.what, each.whom] for each in reversed(context.db.events()))
    content = spreadsheet_csv([["at", "who", "what", "whom"], *rows])
    return download(content, "text/csv", "record.csv")


@routes.get("/organiser/class.csv")
def class_csv(context: RequestContext) -> flask.Response:
    for part in PARTS:
        # Return 503 if results are unavailable: a file without its results would look complete.
        context.snapshot_or_503(part)
    return download(spreadsheet_csv(class_list.build_csv_rows(context)), "text/csv", "class.csv")


@routes.get(f"/organiser/{PART}/<name>.csv")
def run_csv(context: RequestContext, part: Part, name: str) -> flask.Response:
    if name not in _list_csv_files(context, part):
        flask.abort(404, "The run has no such file.")
    path = context.run_folder(part) / f"{name}.csv"
    return download(path.read_bytes(), "text/csv", path.name)


def _list_problems(context: RequestContext) -> Iterator[tuple[str, str]]:
    """Yield a heading and a text for each problem that blocks the site."""
    db = context.db
    if context.config_error:
        yield (
            "config.yaml can't be used, so nothing is checked or entered until it is fixed",
            f"{context.config_error}\n\nUntil then real names are hidden from everybody else. "
            "Uploads are stored, and compared with the deadline afterwards.",
        )
    if not uploads.has_room(db):
        yield (
            "The disk is full, so uploads are refused",
            f"Free some space on the disk of {db.competition}, but not in that folder.",
        )
    if failed := uploads.find_machine_faults(db):
        names = join_words([db.person(upload.person).name for upload in failed], 20)
        yield (
            "This machine lacks something that some uploads need, so they do not play",
            f"They are from {names}, whose pages have the cause. They are checked again every ten "
            "minutes, and for the last time when you call the final.",
        )
    for role in Role:
        if (text := db.get_value(role.key)) and text != context.config_error:
            yield role.error_heading, text


def _list_csv_files(context: RequestContext, part: Part) -> list[str]:
    """List a run's CSV files. A final has none until it is over, since they would change."""
    if part == "final" and not class_list.is_final_over(context):
        return []
    return sorted(path.stem for path in context.run_folder(part).glob("[a-z]*.csv"))


def _require_confirmation() -> None:
    if not flask.request.form.get("sure"):
        flask.abort(400, "Tick the box to say that you are sure.")


def _apply_to_owner(context: RequestContext, action: _Action, *args: object) -> flask.Response:
    entrant = context.owner.id
    return _apply(context, f"{ORGANISER_ENTRANTS_URL}/{entrant}", action, entrant, *args)


def _apply(context: RequestContext, url: str, action: _Action, *args: object) -> flask.Response:
    """Carry out an organiser's action, and redirect to `url`."""
    try:
        action(context.db, context.member, *args)
    except InputError as error:
        flask.abort(400, str(error))
    return redirect(url)
