"""An entrant's own routes, in the browser and for `arena submit`."""

import os
import tempfile
import zipfile
from contextlib import suppress

import flask
from msgspec.structs import replace

from arena.competition import uploads
from arena.competition.uploads import SentFile
from arena.competition.wire import API, Welcome
from arena.entries.languages import LANGUAGES
from arena.errors import InputError
from arena.limits import MB
from arena.report import feedback
from arena.report.audience import as_seen_from, names_for_others
from arena.site import board, stories
from arena.site.access import PART, Access, Routes
from arena.site.board import Part
from arena.site.journal import log
from arena.site.stories import Story
from arena.site.visit import Visit, as_json, see, wants_json
from arena.store import pack
from arena.store.database import Store
from arena.store.desk import Person

routes = Routes()


@routes.get("/me", Access.ENTRANT)
def home(visit: Visit) -> flask.Response:
    told = stories.all_of(visit, visit.member)
    return visit.page(
        "me.html",
        account=visit.account(visit.member),
        stories=told,
        checkup=stories.checkup_of(visit, told[0]) if told else None,
        sheets={part: stories.sheet_of(visit, visit.member, part) for part in board.PARTS},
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
    return page_of_upload(visit, visit.member, number)


def page_of_upload(visit: Visit, person: Person, number: int) -> flask.Response:
    story = _story(visit, person, number)
    checkup = stories.checkup_of(visit, story)
    return visit.page("upload.html", story=story, checkup=checkup, owner=person)


@routes.get(f"/me/{PART}/games/<int:number>", Access.ENTRANT)
def game(visit: Visit, part: Part, number: int) -> flask.Response:
    """With what the entrant's own bot said in it."""
    with visit.store(part) as store:
        plan, own, seats = store.plan, _places(visit, store), []
        with suppress(InputError):
            stored = store.game(number)
            seats = [seat for seat, bot in enumerate(stored.bots) if bot in own]
        if not seats:
            flask.abort(404, "Your bot has played no game of that number.")
        played, name = pack.played(plan, stored), plan.bots[own[0]].name
        names = names_for_others(plan) | {name: name}
        shown = tuple(names[each] for each in played.names)
        seen = replace(played, names=shown, record=as_seen_from(seats[0], played.record))
        return visit.replay(store, seen, own=True)


@routes.get(f"/me/{PART}/logs/<int:version>", Access.ENTRANT)
def logs(visit: Visit, part: Part, version: int) -> flask.Response:
    visit.count_act(visit.member)
    with visit.store(part) as store:
        places = dict(enumerate(_places(visit, store), start=1))
        if version not in places:
            flask.abort(404, "Your bot has no such version.")
        texts = [
            f"=== game {each.game}{', forfeited' * each.forfeited} ===\n{each.text.rstrip()}\n"
            for each in store.logs(places[version])
        ]
    nothing = f"Version {version} has printed nothing to stderr in its games so far.\n"
    return flask.Response("".join(texts) or nothing, mimetype="text/plain")


@routes.get(f"/me/{PART}/feedback.zip", Access.ENTRANT)
def feedback_folder(visit: Visit, part: Part) -> flask.Response:
    visit.count_act(visit.member)
    with visit.store(part) as store:
        first = store.plan.bots[_places(visit, store)[0]]
        folder = store.folder / feedback.FOLDER / first.folder
    paths = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    if not paths:
        flask.abort(404, "Your feedback folder is yet to be written. Try again in two minutes.")
    file = tempfile.SpooledTemporaryFile(MB)  # noqa: SIM115, since the response closes it
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in paths:
            # It may be written anew meanwhile.
            with suppress(FileNotFoundError):
                archive.write(path, f"feedback/{path.relative_to(folder).as_posix()}")
    file.seek(0)
    response = flask.send_file(file, "application/zip", True, f"feedback-{part}.zip")
    response.headers["Cache-Control"] = "no-store"
    return response


@routes.get(f"{API}/me", Access.PROGRAM)
def welcome(visit: Visit) -> flask.Response:
    terms, refusal = visit.config.terms, visit.account(visit.member).obstacle()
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
def upload_status(visit: Visit, number: int) -> flask.Response:
    return as_json(stories.status_of(visit, _story(visit, visit.member, number)))


def _accept(visit: Visit, files: list[SentFile]) -> flask.Response:
    upload = uploads.accept(visit.desk, visit.config.terms, visit.member, files, visit.at)
    log.info(f"{visit.member.name} has sent upload {upload.number}.")
    return as_json(stories.status_of(visit, _story(visit, visit.member, upload.number)), 201)


def _story(visit: Visit, person: Person, number: int) -> Story:
    found = (each for each in stories.all_of(visit, person) if each.upload.number == number)
    return next(found, None) or flask.abort(404, "There is no upload of that number.")


def _places(visit: Visit, store: Store) -> list[int]:
    return board.places_of(store.plan, visit.member.name) or flask.abort(
        404, "No bot of yours has played here."
    )
