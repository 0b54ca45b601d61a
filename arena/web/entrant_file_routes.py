"""Serve one entrant's checks, games, logs and feedback, to that entrant and to organisers.

Each view has two routes. Only the organiser's has an `entrant` in its URL, for `context.owner`.
"""

import tempfile
import zipfile
from contextlib import suppress

import flask
from msgspec.structs import replace

from arena.common.errors import InputError
from arena.common.limits import MB
from arena.config.competitions import was_handed_in
from arena.entries.entry import entry_key
from arena.report import feedback
from arena.report.public_view import as_seen_from, public_names
from arena.services.results_snapshot import ORGANISER_ENTRANTS_URL, Part
from arena.store import game_pack
from arena.store.competition_database import rewriting_key
from arena.store.competition_records import Person
from arena.store.plan import Plan
from arena.web import upload_status
from arena.web.access import PART, Access, Routes
from arena.web.request_context import RequestContext

own = Routes("own_files", Access.ENTRANT, "/me")
organiser = Routes("entrant_files", Access.ORGANISER, f"{ORGANISER_ENTRANTS_URL}/<int:entrant>")
BLUEPRINTS = own, organiser


@own.get("/uploads/<int:number>")
@organiser.get("/uploads/<int:number>")
def upload(context: RequestContext, number: int) -> flask.Response:
    status = upload_status.load(context, number)
    check = upload_status.load_check(context, status.upload)
    return context.render("upload.html", upload_status=status, check=check, owner=context.owner)


@own.get(f"/{PART}/games/<int:number>")
@organiser.get(f"/{PART}/games/<int:number>")
def game(context: RequestContext, part: Part, number: int) -> flask.Response:
    """Replay a game, with the notes and messages of the entrant's bot."""
    owner = context.owner
    with context.open_run(part) as store:
        plan, indices, seats = store.plan, _find_bot_indices(store.plan, owner), []
        with suppress(InputError):
            stored = store.game(number)
            seats = [seat for seat, bot in enumerate(stored.bots) if bot in indices]
        if not seats:
            flask.abort(404, f"The bot of {owner.name} has played no game of that number.")
        played, name = game_pack.pack_game(plan, stored), plan.bots[indices[0]].name
        aliases = public_names(plan) | {name: name}
        names = tuple(aliases[each] for each in played.names)
        visible = replace(played, names=names, record=as_seen_from(seats[0], played.record))
        return context.render_replay(store, visible, name)


@own.get(f"/{PART}/logs/<int:version>")
@organiser.get(f"/{PART}/logs/<int:version>")
def logs(context: RequestContext, part: Part, version: int) -> flask.Response:
    owner = context.owner
    context.state.apply_rate_limit(context.member)
    with context.open_run(part) as store:
        indices = _find_bot_indices(store.plan, owner)
        if not 1 <= version <= len(indices):
            flask.abort(404, f"The bot of {owner.name} has no such version.")
        texts = [
            f"=== game {each.game}{', forfeited' * each.forfeited} ===\n{each.text.rstrip()}\n"
            for each in store.logs(indices[version - 1])
        ]
    nothing = f"Version {version} has printed nothing in its games so far.\n"
    return flask.Response("".join(texts) or nothing, mimetype="text/plain")


@own.get(f"/{PART}/feedback.zip")
@organiser.get(f"/{PART}/feedback.zip")
def feedback_zip(context: RequestContext, part: Part) -> flask.Response:
    owner = context.owner
    context.state.apply_rate_limit(context.member)
    with context.open_run(part) as store:
        bot = store.plan.bots[_find_bot_indices(store.plan, owner)[0]]
    if context.hides_names and context.db.get_value(rewriting_key(store.folder)):
        flask.abort(503, "The feedback folder is being written again. Try again in two minutes.")
    folder = store.folder / feedback.FOLDER / bot.folder
    paths = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    if not paths:
        flask.abort(404, "The feedback folder is yet to be written. Try again in two minutes.")
    file = tempfile.SpooledTemporaryFile(MB)  # noqa: SIM115, since the response closes it
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in paths:
            # Skip files that disappear, since the folder may be rewritten meanwhile.
            with suppress(FileNotFoundError):
                archive.write(path, f"feedback/{path.relative_to(folder).as_posix()}")
    file.seek(0)
    response = flask.send_file(file, "application/zip", True, f"feedback-{part}.zip")
    response.headers["Cache-Control"] = "no-store"
    return response


def _find_bot_indices(plan: Plan, owner: Person) -> list[int]:
    """Return the indices of that person's bot versions, under the latest spelling of their name."""
    names = [bot.name for bot in plan.bots if was_handed_in(bot) and entry_key(bot) == owner.entry]
    if not names:
        flask.abort(404, f"No bot of {owner.name} has played here.")
    return [index for index, bot in enumerate(plan.bots) if bot.name == names[-1]]
