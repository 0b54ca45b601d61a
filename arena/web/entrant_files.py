"""What is one entrant's own, as they and the organiser get it: checks, games, logs, feedback."""

import tempfile
import zipfile
from contextlib import suppress

import flask
from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.limits import MB
from arena.report import feedback
from arena.report.public_view import as_seen_from, names_for_others
from arena.services import snapshot
from arena.services.snapshot import Part
from arena.store import game_pack
from arena.store.competition_database import Person, rewriting_topic
from arena.store.database import RunStore
from arena.web import upload_status
from arena.web.request_context import Visit


def upload(visit: Visit, owner: Person, number: int) -> flask.Response:
    story = upload_status.numbered(visit, owner, number)
    checkup = upload_status.checkup_of(visit, story)
    return visit.page("upload.html", story=story, checkup=checkup, owner=owner)


def game(visit: Visit, owner: Person, part: Part, number: int) -> flask.Response:
    """With what the owner's bot said in it."""
    with visit.store(part) as store:
        plan, own, seats = store.plan, _places(store, owner), []
        with suppress(InputError):
            stored = store.game(number)
            seats = [seat for seat, bot in enumerate(stored.bots) if bot in own]
        if not seats:
            flask.abort(404, f"The bot of {owner.name} has played no game of that number.")
        played, name = game_pack.played(plan, stored), plan.bots[own[0]].name
        names = names_for_others(plan) | {name: name}
        shown = tuple(names[each] for each in played.names)
        seen = replace(played, names=shown, record=as_seen_from(seats[0], played.record))
        return visit.replay(store, seen, speaker=name)


def logs(visit: Visit, owner: Person, part: Part, version: int) -> flask.Response:
    visit.count_act(visit.member)
    with visit.store(part) as store:
        places = dict(enumerate(_places(store, owner), start=1))
        if version not in places:
            flask.abort(404, f"The bot of {owner.name} has no such version.")
        texts = [
            f"=== game {each.game}{', forfeited' * each.forfeited} ===\n{each.text.rstrip()}\n"
            for each in store.logs(places[version])
        ]
    nothing = f"Version {version} has printed nothing in its games so far.\n"
    return flask.Response("".join(texts) or nothing, mimetype="text/plain")


def feedback_zip(visit: Visit, owner: Person, part: Part) -> flask.Response:
    visit.count_act(visit.member)
    with visit.store(part) as store:
        folder = store.folder / feedback.FOLDER / store.plan.bots[_places(store, owner)[0]].folder
    if visit.hides_names and visit.desk.memo(rewriting_topic(visit.run(part))):
        flask.abort(503, "The feedback folder is being written again. Try again in two minutes.")
    paths = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    if not paths:
        flask.abort(404, "The feedback folder is yet to be written. Try again in two minutes.")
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


def _places(store: RunStore, owner: Person) -> list[int]:
    places = snapshot.places_of(store.plan, owner.name)
    return places or flask.abort(404, f"No bot of {owner.name} has played here.")
