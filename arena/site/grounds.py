"""What the web process holds for all requests: the config as it now is, and who has done much."""

import hashlib
import os
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress

from arena.competition import logbook
from arena.competition.create import CONFIG
from arena.competition.premises import Premises
from arena.config.settings import Config
from arena.errors import ArenaError
from arena.store.desk import Desk, Person

ACTS_A_MINUTE = 60


class Grounds:
    def __init__(self, premises: Premises) -> None:
        self.premises = premises
        # Cookies ignore ports, and one machine may serve two competitions.
        self.cookie = f"arena_{hashlib.sha256(os.fsencode(premises.folder)).hexdigest()[:8]}"
        self.config_trouble = ""
        self._config, self._stamp = premises.config(), (0, 0)
        self._acts: defaultdict[int, deque[float]] = defaultdict(deque)
        self._lock = threading.Lock()

    def config(self) -> Config:
        """While the file has a mistake, the last one that had none."""
        stamp = (-1, -1)
        with suppress(OSError):
            status = os.stat(self.premises.folder / CONFIG)
            stamp = status.st_mtime_ns, status.st_size
        with self._lock:
            if stamp != self._stamp:
                self._stamp = stamp
                self._read_config()
            return self._config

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
            self._config, self.config_trouble = self.premises.config(), ""
        except ArenaError as error:
            self.config_trouble = str(error)
        with suppress(ArenaError), Desk(self.premises.folder) as desk:
            logbook.note_terms(desk, self._config.terms)
