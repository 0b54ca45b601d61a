"""Build the Flask application: its routes, its security headers and its error pages."""

from contextlib import suppress

import flask
from werkzeug.exceptions import HTTPException

from arena.common.errors import NO_SPACE, ArenaError, HostError
from arena.competition import uploads
from arena.competition.site_messages import ErrorResponse
from arena.services.site_log import log
from arena.store.competition_database import CompetitionDatabase
from arena.web import access, entrant_file_routes, entrant_routes, organiser_routes, public_routes
from arena.web.app_state import AppState
from arena.web.request_context import RequestContext, json_response, wants_json

_REFUSAL_STATUS = {"closed": 403, "empty": 400, "size": 413, "rate": 429, "disk": 507}
# Allow style attributes, which the plots need. Under this policy they can't run or fetch anything.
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


def create_app(state: AppState) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    for module in (public_routes, entrant_routes, entrant_file_routes, organiser_routes):
        for routes in module.BLUEPRINTS:
            app.register_blueprint(routes)

    @app.before_request
    def open_context() -> None:
        flask.g.db = CompetitionDatabase(state.competition.folder)
        flask.g.context = context = RequestContext(state, flask.g.db)
        access.authorise(context)
        flask.request.view_args = {**(flask.request.view_args or {}), "context": context}

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        if response.status_code == 200 and flask.g.context.is_public:
            # Allow conditional requests, since open pages poll for changes.
            response.headers["Cache-Control"] = "private, no-cache"
            response.add_etag()
            response.make_conditional(flask.request)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.teardown_request
    def close_database(error: BaseException | None) -> None:
        if "db" in flask.g:
            flask.g.db.close()

    for error_type in (HTTPException, ArenaError, OSError):
        app.register_error_handler(error_type, _handle_error)
    return app


def _handle_error(error: Exception) -> flask.Response:
    context: RequestContext | None = flask.g.get("context")
    if isinstance(error, HTTPException):
        status, text = error.code or 400, error.description or ""
    elif isinstance(error, uploads.Refused):
        status, text = _REFUSAL_STATUS[error.kind], str(error)
    else:
        # The message may name the organiser's folders, so only the log gets it.
        log.error(f"{flask.request.endpoint} failed: {error}")
        status, text = 500, _FAILED
        no_room = isinstance(error, HostError) and context and not uploads.has_room(context.db)
        if no_room or getattr(error, "errno", 0) in NO_SPACE:
            status, text = 507, "The site's disk is full, so that was not stored."
    if wants_json():
        return json_response(ErrorResponse(text), status)
    # Fall back to plain text if the database fails, since the error page needs it too.
    with suppress(ArenaError):
        if context:
            return context.render("error.html", status, text=text, code=status)
    return flask.Response(_FAILED, 500, mimetype="text/plain")
