"""Define the state that requests share: the current config, cache, sign-ins and rate limits."""

import hashlib
import os
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import NamedTuple

from arena.common.errors import ArenaError
from arena.competition import audit_log, uploads
from arena.competition.site_setup import CompetitionFolder
from arena.config.competitions import CONFIG
from arena.config.settings import Config
from arena.store.competition_database import CompetitionDatabase
from arena.store.competition_records import Person
from arena.web.cache import Cache
from arena.web.sign_in import SignIns

MAX_ACTIONS_PER_MINUTE = 60
_RETRY_S = 1


class CurrentConfig(NamedTuple):
    config: Config
    """The last config that could be used."""
    error: str = ""
    """Why the file can't be used now. Its deadline and its `report` are then unknown."""


class AppState:
    def __init__(self, competition: CompetitionFolder) -> None:
        self.competition = competition
        # Name the cookie per folder: cookies ignore ports, and a host may serve two competitions.
        digest = hashlib.sha256(os.fsencode(competition.folder)).hexdigest()
        self.cookie_name = f"arena_{digest[:8]}"
        self.sign_ins, self.cache = SignIns(), Cache()
        self._current = CurrentConfig(competition.config())
        self._file_version: tuple[int, ...] | None = None
        self._read_at = 0.0
        self._action_times: defaultdict[int, deque[float]] = defaultdict(deque)
        self._lock = threading.Lock()

    def current_config(self) -> CurrentConfig:
        """Return the config, after reading the file again if it has changed."""
        version: tuple[int, ...] = ()
        with suppress(OSError):
            status = os.stat(self.competition.folder / CONFIG)
            version = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        with self._lock:
            # Retry even if the file is unchanged: the cause may be external, like a missing mount.
            retry = self._current.error and time.monotonic() - self._read_at > _RETRY_S
            if version != self._file_version or retry:
                self._read_config()
                self._file_version, self._read_at = version, time.monotonic()
            return self._current

    def apply_rate_limit(self, person: Person) -> None:
        """Count an action that writes to the disk or is expensive. Raise `Refused` if too many."""
        with self._lock:
            now, times = time.monotonic(), self._action_times[person.id]
            while times and now - times[0] > 60:
                times.popleft()
            if len(times) >= MAX_ACTIONS_PER_MINUTE:
                raise uploads.Refused("rate", "That is too much at once. Wait a minute.")
            times.append(now)

    def _read_config(self) -> None:
        try:
            self._current = CurrentConfig(self.competition.config())
        except (ArenaError, OSError) as error:
            self._current = CurrentConfig(self._current.config, str(error))
        with suppress(ArenaError), CompetitionDatabase(self.competition.folder) as db:
            audit_log.record_terms(db, None if self._current.error else self._current.config.terms)
