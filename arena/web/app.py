"""The web application: the routes behind their rules, the headers, and what an error looks like."""

import errno

import flask
from werkzeug.exceptions import HTTPException, NotFound

from arena.common.errors import ArenaError, HostError, InputError
from arena.competition import uploads
from arena.competition.site_messages import Complaint
from arena.services.site_log import log
from arena.store.competition_database import CompetitionDatabase
from arena.web import access, entrant_routes, organiser_routes, public_routes
from arena.web.app_state import Grounds
from arena.web.request_context import Visit, as_json, wants_json

ROUTES = {
    f"{route.method} {route.path}": route
    for route in (*public_routes.routes, *entrant_routes.routes, *organiser_routes.routes)
}
STATUS_OF = {"closed": 403, "empty": 400, "size": 413, "rate": 429, "disk": 507}
# The report's plots place their marks by style attributes, which can run and fetch nothing here.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_FAILED = "The site has failed to do that. Try again, and tell the organiser if it goes on."


def make(grounds: Grounds) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    for endpoint, route in ROUTES.items():
        app.add_url_rule(route.path, endpoint, methods=[route.method])

    @app.before_request
    def answer() -> flask.Response:
        """For every request, so that Flask itself calls no view."""
        with CompetitionDatabase(grounds.premises.folder) as desk:
            visit = Visit(grounds, desk)
            try:
                return _answer(visit)
            except HTTPException as error:
                return _complaint(visit, error.code or 400, error.description or "")
            except uploads.Refused as refusal:
                return _complaint(visit, STATUS_OF[refusal.kind], str(refusal))
            except (InputError, HostError, OSError) as error:
                # These may name the organiser's folders.
                log.error(f"{flask.request.endpoint} failed: {error}")
                if not _is_full(visit, error):
                    return _complaint(visit, 500, _FAILED)
                return _complaint(visit, 507, "The site's disk is full, so that was not stored.")

    @app.errorhandler(ArenaError)
    def without_desk(error: ArenaError) -> flask.Response:
        """Not even a page can be made."""
        log.error(str(error))
        return flask.Response(_FAILED, 500, mimetype="text/plain")

    @app.after_request
    def guard(response: flask.Response) -> flask.Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return app


def _answer(visit: Visit) -> flask.Response:
    request = flask.request
    if request.routing_exception or request.endpoint not in ROUTES:
        visit.person = visit.by_cookie()
        raise NotFound("There is no such page.")
    route = ROUTES[request.endpoint]
    access.admit(visit, route.access)
    response: flask.Response = route.view(visit, **request.view_args or {})
    if route.access is access.Access.ANYONE and response.status_code == 200:
        # Pages ask again and again whether they have changed.
        response.headers["Cache-Control"] = "private, no-cache"
        response.add_etag()
        response.make_conditional(request)
    return response


def _is_full(visit: Visit, error: Exception) -> bool:
    no_space = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return no_space or (isinstance(error, HostError) and not uploads.has_room(visit.desk))


def _complaint(visit: Visit, status: int, text: str) -> flask.Response:
    if wants_json():
        return as_json(Complaint(text), status)
    return visit.page("complaint.html", status, text=text, code=status)
