"""One request: who has come, and what a view needs to answer them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import flask
import msgspec
from markupsafe import Markup

from arena.common import times
from arena.competition import invitations, uploads
from arena.competition.site_messages import API
from arena.report.html import page
from arena.services import snapshot
from arena.services.snapshot import Board, Part
from arena.store.competition_database import CompetitionDatabase, FinalOrder, Person
from arena.store.database import RunStore, is_run
from arena.store.game_pack import PackedGame
from arena.web import rendering
from arena.web.app_state import Grounds

ARRIVED = "ARENA_ARRIVED"
"""A header that the server sets when a request's last byte has come."""
_HIDDEN = "The results are hidden while the organiser changes the site's settings. Nothing is lost."
_NOT_DRAWN = "The results are being worked out. Try again in a few seconds."


def bearer_of(header: str) -> str:
    kind, _, secret = header.partition(" ")
    return secret.strip() if kind.lower() == "bearer" else ""


class Visit:
    def __init__(self, grounds: Grounds, desk: CompetitionDatabase) -> None:
        self.grounds, self.desk = grounds, desk
        self.config, self.config_error = grounds.current()
        self.session = flask.request.cookies.get(grounds.cookie, "")
        arrived = flask.request.environ.get(f"HTTP_{ARRIVED}")
        self.at = datetime.fromisoformat(arrived) if arrived else times.now()
        self.person: Person | None = None
        """Set once the route's rule of access has been applied."""
        self.is_personal = self.is_for_organiser = False
        """Whether the route needs a sign-in, and an organiser's. Set along with `person`."""
        self._boards: dict[Part, Board | None] = {}

    @property
    def member(self) -> Person:
        assert self.person
        return self.person

    def by_cookie(self) -> Person | None:
        return self.grounds.sign_ins.holder(self.desk, self.session) if self.session else None

    def by_header(self) -> Person | None:
        secret = bearer_of(flask.request.headers.get("Authorization", ""))
        return invitations.holder_of_link(self.desk, secret)

    @property
    def form_token(self) -> str:
        """Another site can't read the cookie, and so can't work this out."""
        return hashlib.sha256(f"form/{self.session}".encode(errors="replace")).hexdigest()

    def count_act(self, person: Person) -> None:
        if not self.grounds.allows_act(person):
            raise uploads.Refused("rate", "That is too much at once. Wait a minute.")

    def account(self, person: Person) -> uploads.Account:
        return uploads.Account(self.desk, self.config.terms, person, self.at, not self.config_error)

    @cached_property
    def final(self) -> FinalOrder | None:
        return self.desk.final()

    def run(self, part: Part) -> Path:
        if part == "final" and not self.final:
            flask.abort(404, "There is no final.")
        return self.desk.run(self.final if part == "final" else None)

    @property
    def hides_names(self) -> bool:
        """Tell whether the config hides names from this page, or may do so once it can be read."""
        anonymous = bool(self.config_error) or self.config.report == "anonymous"
        return anonymous and not self.is_for_organiser

    def stored_board(self, part: Part) -> Board | None:
        """Return the board whatever names it has. Use `board` for anything that is shown."""
        drawn = self._read_board(part)
        return drawn if drawn and drawn.planned else None

    def why_hidden(self, part: Part) -> str:
        """Say why a run's results can't be shown now. That is not the same as having none."""
        if (drawn := self._read_board(part)) is None:
            return _NOT_DRAWN if (part == "ladder" or self.final) and is_run(self.run(part)) else ""
        return _HIDDEN if self.hides_names and not drawn.anonymous else ""

    def board(self, part: Part) -> Board | None:
        return None if self.why_hidden(part) else self.stored_board(part)

    def require_shown(self, part: Part) -> None:
        """End the request if the results can't be shown now."""
        if reason := self.why_hidden(part):
            flask.abort(503, reason)

    def _read_board(self, part: Part) -> Board | None:
        if part == "final" and not self.final:
            return None
        if part not in self._boards:
            self._boards[part] = snapshot.read(
                snapshot.path_of(self.desk.competition, self.run(part))
            )
        return self._boards[part]

    @contextmanager
    def store(self, part: Part) -> Iterator[RunStore]:
        self.require_shown(part)
        if not (is_run(run := self.run(part)) and self.board(part)):
            flask.abort(404, "No game has been played yet.")
        with RunStore(run) as store:
            # The board may be older than the run.
            if self.hides_names and store.plan.report != "anonymous":
                flask.abort(503, _HIDDEN)
            yield store

    def moment(self, stored: str) -> datetime:
        """Convert a stored time to the deadline's zone."""
        return self.config.terms.on_the_clock(datetime.fromisoformat(stored))

    def when(self, stored: str) -> str:
        return times.to_text(self.moment(stored))

    def closing(self, deadline: datetime | None) -> str:
        """A sentence on the time that is left."""
        if self.config_error and not self.final:
            return "The deadline can't be shown just now. Uploads are stored with their time."
        if deadline and self.at > deadline:
            return f"Uploads closed at {times.to_text(deadline)}."
        if self.final:
            return "Uploads are closed."
        if not deadline:
            return "Open for uploads, with no deadline."
        left_s = (deadline - self.at).total_seconds()
        left = "under 2 minutes" if left_s < 120 else times.format_duration(left_s)
        return f"Uploads close at {times.to_text(deadline)}, in {left}."

    def page(self, template: str, status: int = 200, **context: Any) -> flask.Response:
        given = {"visit": self, "config": self.config, "html": Markup, "spelt": times.to_text}
        return flask.Response(rendering.rendered(template, given, **context), status)

    def replay(self, store: RunStore, game: PackedGame, speaker: str = "") -> flask.Response:
        """`speaker` is the bot whose notes and messages the game has."""
        return self.page("replay.html", speaker=speaker, **page.for_viewer(game, store.plan.rules))


def wants_json() -> bool:
    request = flask.request
    return request.path.startswith(f"{API}/") or request.headers.get("Accept") == "application/json"


def as_json(value: object, status: int = 200) -> flask.Response:
    return flask.Response(msgspec.json.encode(value), status, mimetype="application/json")


def download(content: str | bytes, kind: str, name: str) -> flask.Response:
    """`name` is arena's own text."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return flask.Response(content, mimetype=kind, headers=headers)


def see(path: str) -> flask.Response:
    return flask.Response(status=303, headers={"Location": path})
