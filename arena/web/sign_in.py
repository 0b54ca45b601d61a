"""Start a session only when the browser sends back the cookie set by a personal link.

Mail scanners and chat previews fetch links too. They keep no cookie, so they leave no trace.
"""

import threading
import time

from arena.competition import invitations
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import Person

_WAIT_S = 300


class SignIns:
    """The cookies that have been set and have not come back yet. They are kept only in memory."""

    def __init__(self) -> None:
        self._pending: dict[str, tuple[str, float]] = {}
        """The link's secret and the cookie's expiry, for each session."""
        self._lock = threading.Lock()

    def offer(self, secret: str) -> str:
        """Return the cookie's value for somebody who has fetched the link with this secret."""
        session, now = invitations.new_session(), time.monotonic()
        with self._lock:
            self._pending = {key: each for key, each in self._pending.items() if each[1] > now}
            self._pending[session] = secret, now + _WAIT_S
        return session

    def authenticate(self, db: CompetitionDatabase, session: str) -> Person | None:
        """Return whose cookie this is, and start their session if it is the first use."""
        secret, until = self._pending.get(session, ("", 0.0))
        if not secret or time.monotonic() > until:
            return invitations.find_by_session(db, session)
        try:
            return invitations.begin_session(db, secret, session)
        finally:
            with self._lock:
                self._pending.pop(session, None)
