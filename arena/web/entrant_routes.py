"""An entrant's own routes, in the browser and for `arena submit`."""

import os

import flask

from arena.common.limits import MB
from arena.competition import uploads
from arena.competition.site_messages import API, Welcome
from arena.competition.uploads import SentFile
from arena.entries.languages import LANGUAGES
from arena.services import snapshot
from arena.services.site_log import log
from arena.services.snapshot import Part
from arena.web import entrant_files, upload_status
from arena.web.access import PART, Access, Routes
from arena.web.request_context import Visit, as_json, see, wants_json

routes = Routes()


@routes.get("/me", Access.ENTRANT)
def home(visit: Visit) -> flask.Response:
    told = upload_status.all_of(visit, visit.member)
    return visit.page(
        "me.html",
        account=visit.account(visit.member),
        stories=told,
        checkup=upload_status.checkup_of(visit, told[0]) if told else None,
        sheets={part: upload_status.sheet_of(visit, visit.member, part) for part in snapshot.PARTS},
        languages=LANGUAGES,
        too_large=uploads.too_large(visit.config.terms),
    )


@routes.post("/me/uploads", Access.ENTRANT)
def upload_from_browser(visit: Visit) -> flask.Response:
    files = []
    for each in flask.request.files.getlist("files"):
        size = each.stream.seek(0, os.SEEK_END)
        each.stream.seek(0)
        files.append(SentFile(each.filename or "", each.stream, size))
    status = _accept(visit, files)
    return status if wants_json() else see("/me")


@routes.get("/me/uploads/<int:number>", Access.ENTRANT)
def upload_page(visit: Visit, number: int) -> flask.Response:
    return entrant_files.upload(visit, visit.member, number)


@routes.get(f"/me/{PART}/games/<int:number>", Access.ENTRANT)
def game(visit: Visit, part: Part, number: int) -> flask.Response:
    return entrant_files.game(visit, visit.member, part, number)


@routes.get(f"/me/{PART}/logs/<int:version>", Access.ENTRANT)
def logs(visit: Visit, part: Part, version: int) -> flask.Response:
    return entrant_files.logs(visit, visit.member, part, version)


@routes.get(f"/me/{PART}/feedback.zip", Access.ENTRANT)
def feedback(visit: Visit, part: Part) -> flask.Response:
    return entrant_files.feedback_zip(visit, visit.member, part)


@routes.get(f"{API}/me", Access.PROGRAM)
def welcome(visit: Visit) -> flask.Response:
    """The client sends nothing after a refusal here, so this is the attempt to record."""
    terms, refusal = visit.config.terms, visit.account(visit.member).obstacle()
    if refusal:
        uploads.note_refusal(visit.desk, visit.member, str(refusal))
    limit = terms.upload_mb * MB, uploads.too_large(terms)
    return as_json(Welcome(visit.member.name, str(refusal or ""), *limit))


@routes.post(f"{API}/uploads", Access.PROGRAM)
def upload_from_program(visit: Visit) -> flask.Response:
    request = flask.request
    file = SentFile(
        request.args.get("name", "bot.zip"), request.stream, request.content_length or 0
    )
    return _accept(visit, [file])


@routes.get(f"{API}/uploads/<int:number>", Access.PROGRAM)
def upload_status_for_program(visit: Visit, number: int) -> flask.Response:
    return as_json(
        upload_status.status_of(visit, upload_status.numbered(visit, visit.member, number))
    )


def _accept(visit: Visit, files: list[SentFile]) -> flask.Response:
    upload = uploads.accept(
        visit.desk, visit.config.terms, visit.member, files, visit.at, not visit.config_error
    )
    log.info(f"{visit.member.name} has sent upload {upload.number}.")
    return as_json(
        upload_status.status_of(visit, upload_status.numbered(visit, visit.member, upload.number)),
        201,
    )
