"""What the web process holds for all requests: the config as it now is, and who has done much."""

import hashlib
import os
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import NamedTuple

from arena.common.errors import ArenaError
from arena.competition import audit_log
from arena.competition.folder import CompetitionFolder
from arena.config.competitions import CONFIG
from arena.config.settings import Config
from arena.store.competition_database import CompetitionDatabase, Person
from arena.web.sign_in import SignIns

ACTS_A_MINUTE = 60
_RETRY_S = 1


class CurrentConfig(NamedTuple):
    config: Config
    """The last one that could be used."""
    error: str = ""
    """Why the file can't be used now. Its deadline and its `report` are then unknown."""


class Grounds:
    def __init__(self, premises: CompetitionFolder) -> None:
        self.premises = premises
        # Cookies ignore ports, and one machine may serve two competitions.
        self.cookie = f"arena_{hashlib.sha256(os.fsencode(premises.folder)).hexdigest()[:8]}"
        self.sign_ins = SignIns()
        self._current = CurrentConfig(premises.config())
        self._stamp: tuple[int, ...] | None = None
        self._read_at = 0.0
        self._acts: defaultdict[int, deque[float]] = defaultdict(deque)
        self._lock = threading.Lock()

    def current(self) -> CurrentConfig:
        """Return the config, after reading the file again if it has changed."""
        stamp: tuple[int, ...] = ()
        with suppress(OSError):
            status = os.stat(self.premises.folder / CONFIG)
            stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        with self._lock:
            # The cause of an error may lie outside the file, as a missing mount does.
            retry = self._current.error and time.monotonic() - self._read_at > _RETRY_S
            if stamp != self._stamp or retry:
                self._read_config()
                self._stamp, self._read_at = stamp, time.monotonic()
            return self._current

    def allows_act(self, person: Person) -> bool:
        """For what writes to the disk, or is dear."""
        with self._lock:
            now, acts = time.monotonic(), self._acts[person.id]
            while acts and now - acts[0] > 60:
                acts.popleft()
            if allowed := len(acts) < ACTS_A_MINUTE:
                acts.append(now)
            return allowed

    def _read_config(self) -> None:
        try:
            self._current = CurrentConfig(self.premises.config())
        except (ArenaError, OSError) as error:
            self._current = CurrentConfig(self._current.config, str(error))
        with suppress(ArenaError), CompetitionDatabase(self.premises.folder) as desk:
            audit_log.note_terms(desk, None if self._current.error else self._current.config.terms)
