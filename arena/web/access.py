"""Who may use each route. A route can only be added with its rule, and one with none serves nobody.

An entrant's routes name no person: each answers for whoever has come, so there is no id to guess.
"""

import enum
import hmac
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import flask

from arena.web.request_context import Visit

PART = "<any(ladder, final):part>"
_View = TypeVar("_View", bound=Callable[..., Any])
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
    """An entrant or an organiser, by their cookie."""
    ENTRANT = enum.auto()
    ORGANISER = enum.auto()
    PROGRAM = enum.auto()
    """An entrant's `arena submit`, by the link's secret in a header. A cookie is not enough."""


class Route(NamedTuple):
    path: str
    method: str
    access: Access
    view: Callable[..., Any]


class Routes(list[Route]):
    """A view is given the Visit, and then the parts of its path."""

    def get(self, path: str, access: Access) -> Callable[[_View], _View]:
        return self._adding(path, "GET", access)

    def post(self, path: str, access: Access) -> Callable[[_View], _View]:
        return self._adding(path, "POST", access)

    def _adding(self, path: str, method: str, access: Access) -> Callable[[_View], _View]:
        def add(view: _View) -> _View:
            self.append(Route(path, method, access, view))
            return view

        return add


def admit(visit: Visit, access: Access) -> None:
    """Sets who has come, or ends the request."""
    person = visit.person = visit.by_header() if access is Access.PROGRAM else visit.by_cookie()
    if access is Access.ANYONE:
        return
    if person is None:
        flask.abort(403, NO_SUCH_LINK if access is Access.PROGRAM else _NO_SESSION)
    if flask.request.method == "POST" and access is not Access.PROGRAM:
        token = flask.request.form.get("token", "").encode(errors="replace")
        if not hmac.compare_digest(token, visit.form_token.encode()):
            flask.abort(
                403,
                f"Nothing was sent or changed. This browser is now signed in as {person.name}, and "
                "that page is from another sign-in. Open your own link, and try again there.",
            )
    if access is Access.ORGANISER and not person.organiser:
        flask.abort(403, "Only an organiser can come here.")
    if access in (Access.ENTRANT, Access.PROGRAM) and person.organiser:
        flask.abort(403, "An organiser's link has no bot. Invite yourself as an entrant too.")
    if flask.request.method == "POST":
        visit.count_act(person)
    visit.is_personal, visit.is_for_organiser = True, access is Access.ORGANISER
