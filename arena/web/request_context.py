"""Describe one request: who sent it, and what a view needs to answer it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import flask
import msgspec

from arena.common import times
from arena.competition import uploads
from arena.competition.site_messages import API
from arena.report.html import page
from arena.services import results_snapshot
from arena.services.process_roles import Role
from arena.services.results_snapshot import PARTS, EntrantResults, Part, RunSnapshot
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import FinalRequest, Person, Upload
from arena.store.game_pack import PackedGame
from arena.store.run_database import RunStore, is_run
from arena.web.app_state import AppState

TEMPLATES = Path(__file__).with_name("templates")
ARRIVED_HEADER = "ARENA_ARRIVED"
"""The header in which the server gives the time at which a request's last byte came."""
_HIDDEN = "The results are hidden while the organiser changes the site's settings. Nothing is lost."
_NOT_RENDERED = "The results are being worked out. Try again in a few seconds."


class RequestContext:
    def __init__(self, state: AppState, db: CompetitionDatabase) -> None:
        self.state, self.db = state, db
        self.config, self.config_error = state.current_config()
        self.session = flask.request.cookies.get(state.cookie_name, "")
        arrived = flask.request.environ.get(f"HTTP_{ARRIVED_HEADER}")
        self.arrived_at = datetime.fromisoformat(arrived) if arrived else times.now()
        self._entrant_id: int | None = (flask.request.view_args or {}).pop("entrant", None)
        # `access.authorise` sets these: the sender, and the kind of route that was authorised.
        self.person: Person | None = None
        self.is_public = self.is_personal = self.is_for_organiser = False

    @property
    def member(self) -> Person:
        """The person who is signed in, on a route that requires one."""
        assert self.person
        return self.person

    @property
    def form_token(self) -> str:
        """The CSRF token. Another site can't read the cookie, and so can't compute this."""
        return hashlib.sha256(f"form/{self.session}".encode(errors="replace")).hexdigest()

    @cached_property
    def owner(self) -> Person:
        """The entrant whose id is in an organiser's URL, or else the one who is signed in."""
        if self._entrant_id is None:
            return self.db.entrant_of(self.member)
        ids = {each.id for each in self.db.people() if not each.organiser}
        if self._entrant_id not in ids or (person := self.db.current_row(self._entrant_id)).removed:
            flask.abort(404, "There is no such entrant.")
        return self.db.entrant_of(person)

    @cached_property
    def queue(self) -> list[Upload]:
        return uploads.queue(self.db)

    @cached_property
    def has_config_or_ladder_error(self) -> bool:
        return bool(self.config_error or self.db.get_value(Role.LADDER.key))

    def allowance(self, person: Person) -> uploads.UploadAllowance:
        terms = self.config.terms
        return uploads.UploadAllowance(
            self.db, terms, person, self.arrived_at, not self.config_error
        )

    @cached_property
    def final(self) -> FinalRequest | None:
        return self.db.final()

    def run_folder(self, part: Part) -> Path:
        if part == "final" and not self.final:
            flask.abort(404, "There is no final.")
        return self.db.run_folder(self.final if part == "final" else None)

    @property
    def hides_names(self) -> bool:
        """Whether the config hides names from this page, or may do so once it can be read."""
        anonymous = bool(self.config_error) or self.config.report == "anonymous"
        return anonymous and not self.is_for_organiser

    @cached_property
    def unfiltered_snapshots(self) -> dict[Part, RunSnapshot | None]:
        """Each run's snapshot, even if its names must be hidden. Use `snapshot` for display."""
        snapshots: dict[Part, RunSnapshot | None] = dict.fromkeys(PARTS)
        for part in PARTS if self.final else PARTS[1:]:
            path = results_snapshot.snapshot_path(self.db.competition, self.run_folder(part))
            with suppress(FileNotFoundError):
                status = path.stat()
                version = path, status.st_ino, status.st_mtime_ns
                snapshots[part] = self.state.cache.get(
                    part, version, partial(results_snapshot.read, path)
                )
        return snapshots

    def why_hidden(self, part: Part) -> str:
        """Return why a run's results can't be shown now, or "" if they can or there are none."""
        if (stored := self.unfiltered_snapshots[part]) is None:
            exists = (part == "ladder" or self.final) and is_run(self.run_folder(part))
            return _NOT_RENDERED if exists else ""
        return _HIDDEN if self.hides_names and not stored.anonymous else ""

    def snapshot(self, part: Part) -> RunSnapshot | None:
        """Return the run's snapshot, unless it is empty or hidden."""
        stored = self.unfiltered_snapshots[part]
        return stored if stored and stored.planned and not self.why_hidden(part) else None

    def snapshot_or_503(self, part: Part) -> RunSnapshot | None:
        """Return the run's snapshot unless it is empty, and abort the request if it is hidden."""
        if reason := self.why_hidden(part):
            flask.abort(503, reason)
        return self.snapshot(part)

    def results_of(self, person: Person, part: Part) -> EntrantResults | None:
        visible = self.snapshot(part)
        return visible.entrants.get(self.db.entrant_of(person).entry) if visible else None

    @contextmanager
    def open_run(self, part: Part) -> Iterator[RunStore]:
        visible = self.snapshot_or_503(part)
        if not (is_run(run := self.run_folder(part)) and visible):
            flask.abort(404, "No game has been played yet.")
        with RunStore(run) as store:
            # Check the run's own setting too, since the snapshot may be out of date.
            if self.hides_names and store.plan.report != "anonymous":
                flask.abort(503, _HIDDEN)
            yield store

    def local_time(self, stored: str) -> datetime:
        """Convert a stored time to the deadline's zone."""
        return self.config.terms.in_deadline_zone(datetime.fromisoformat(stored))

    def format_time(self, stored: str) -> str:
        return times.to_text(self.local_time(stored))

    def describe_deadline(self, deadline: datetime | None) -> str:
        if self.config_error and not self.final:
            return "The deadline can't be shown just now. Uploads are stored with their time."
        if deadline and self.arrived_at > deadline:
            return f"Uploads closed at {times.to_text(deadline)}."
        if self.final:
            return "Uploads are closed."
        if not deadline:
            return "Open for uploads, with no deadline."
        left_s = (deadline - self.arrived_at).total_seconds()
        left = "under 2 minutes" if left_s < 120 else times.format_duration(left_s)
        return f"Uploads close at {times.to_text(deadline)}, in {left}."

    def render(self, template: str, status: int = 200, **variables: Any) -> flask.Response:
        variables |= {"context": self, "config": self.config, "times": times}
        html = page.environment(TEMPLATES).get_template(template).render(variables)
        return flask.Response(html, status)

    def render_replay(self, store: RunStore, game: PackedGame, own_bot: str = "") -> flask.Response:
        """Render a game's viewer. `own_bot` is the bot whose notes and messages the game has."""
        viewer = page.viewer_context(game, store.plan.rules)
        return self.render("replay.html", own_bot=own_bot, **viewer)


def parse_bearer_token(header: str) -> str:
    scheme, _, secret = header.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def wants_json() -> bool:
    request = flask.request
    return request.path.startswith(f"{API}/") or request.headers.get("Accept") == "application/json"


def json_response(value: object, status: int = 200) -> flask.Response:
    return flask.Response(msgspec.json.encode(value), status, mimetype="application/json")


def download(content: str | bytes, mimetype: str, name: str) -> flask.Response:
    """Return a file to save. `name` is not escaped, so it must be arena's own text."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return flask.Response(content, mimetype=mimetype, headers=headers)


def redirect(path: str) -> flask.Response:
    return flask.Response(status=303, headers={"Location": path})
