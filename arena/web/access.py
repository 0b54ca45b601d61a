"""Decide who may use each route.

Every route belongs to a `Routes` blueprint, which has one access rule. Any other route returns 404.
An entrant's routes name no person: each answers for whoever is signed in, so no id can be guessed.
"""

import enum
import hmac

import flask

from arena.competition import invitations
from arena.web.request_context import RequestContext, parse_bearer_token

PART = "<any(ladder, final):part>"
_NO_SESSION = (
    "Open your personal link to come here. If it no longer works, the organiser can renew it."
)
NO_SUCH_LINK = (
    "This link does not work. Check that it is whole. If it has been renewed, use the new one, "
    "or ask the organiser."
)


class Access(enum.Enum):
    ANYONE = enum.auto()
    MEMBER = enum.auto()
    """An entrant or an organiser, identified by their cookie."""
    ENTRANT = enum.auto()
    ORGANISER = enum.auto()
    PROGRAM = enum.auto()
    """An entrant's `arena submit`, with the link's secret in a header. A cookie is not enough."""


class Routes(flask.Blueprint):
    """A blueprint with an access rule. Its views get the `RequestContext` as `context`."""

    def __init__(self, name: str, access: Access, url_prefix: str | None = None) -> None:
        super().__init__(name, __name__, url_prefix=url_prefix)
        self.access = access


def authorise(context: RequestContext) -> None:
    """Set `context.person`, and abort the request unless its route's rule allows that person."""
    request = flask.request
    routes = flask.current_app.blueprints.get(request.blueprint or "")
    access = routes.access if isinstance(routes, Routes) else None
    if access is Access.PROGRAM:
        secret = parse_bearer_token(request.headers.get("Authorization", ""))
        context.person = invitations.find_by_link(context.db, secret)
    elif context.session:
        context.person = context.state.sign_ins.authenticate(context.db, context.session)
    if access is None:
        flask.abort(404, "There is no such page.")
    if access is Access.ANYONE:
        context.is_public = True
        return
    if (person := context.person) is None:
        flask.abort(403, NO_SUCH_LINK if access is Access.PROGRAM else _NO_SESSION)
    if request.method == "POST" and access is not Access.PROGRAM:
        token = request.form.get("token", "").encode(errors="replace")
        if not hmac.compare_digest(token, context.form_token.encode()):
            flask.abort(
                403,
                f"Nothing was sent or changed. This browser is now signed in as {person.name}, and "
                "that page is from another sign-in. Open your own link, and try again there.",
            )
    if access is Access.ORGANISER and not person.organiser:
        flask.abort(403, "Only an organiser can come here.")
    if access in (Access.ENTRANT, Access.PROGRAM) and person.organiser:
        flask.abort(403, "An organiser's link has no bot. Invite yourself as an entrant too.")
    if request.method == "POST":
        context.state.apply_rate_limit(person)
    context.is_personal, context.is_for_organiser = True, access is Access.ORGANISER
