"""Keep the site's background processes running, and start a check for each waiting upload."""

import os
import subprocess
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self

from arena.common.errors import ArenaError
from arena.competition import audit_log, uploads
from arena.competition.site_setup import CompetitionFolder
from arena.host.os import disk_usage, start_helper, usable_cores
from arena.services import results_snapshot, upload_check
from arena.services.process_roles import BLOCKED_EXIT_CODE, Role
from arena.services.site_log import log
from arena.store.competition_database import CompetitionDatabase
from arena.workers.job_queue import MAX_ATTEMPTS

_POLL_S = 0.2
_MIN_BACKOFF_S, _MAX_BACKOFF_S = 0.5, 30
# A check that takes longer than this no longer takes up one of the slots.
_SLOW_CHECK_S = 10
_MAX_SLOW_CHECKS = 8
_STOP_TIMEOUT_S = 60
_HEARTBEAT_S = 50
_RETRY_MACHINE_FAULTS_S = 600


class _Child(NamedTuple):
    process: "subprocess.Popen[bytes]"
    began: float
    person: int = 0


def clear_leftovers(competition: CompetitionFolder) -> None:
    """Delete what killed uploads and checks have left. The site must not be serving yet."""
    disk_usage.remove_tree(str(competition.checks))
    with suppress(ArenaError, OSError), CompetitionDatabase(competition.folder) as db:
        uploads.discard_unfinished(db)


class Supervisor:
    def __init__(self, competition: CompetitionFolder, workers: int | None) -> None:
        self._competition = competition
        self._slots = max(2, min(workers or usable_cores(), usable_cores()))
        self._services: dict[Role, _Child] = {}
        self._checks: dict[int, _Child] = {}
        """The running checks, by the id of their upload."""
        self._backoff_s: dict[Role | int, float] = {}
        """The last pause of each service or upload that has failed."""
        self._retry_at: defaultdict[Role | int, float] = defaultdict(float)
        self._crashes: Counter[int] = Counter()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)

    def __enter__(self) -> Self:
        self._try_to_write(audit_log.record_start)
        clear_leftovers(self._competition)
        # Delete old snapshots and reports: the runs may have changed, as after restoring a backup.
        for pattern in (f"*{results_snapshot.SUFFIX}", "*.html"):
            for path in self._competition.checks.parent.glob(pattern):
                path.unlink(missing_ok=True)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._try_to_write(audit_log.record_stop)
        processes = [child.process for child in (*self._services.values(), *self._checks.values())]
        for process in processes:
            process.terminate()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_TIMEOUT_S)
            process.kill()

    def _try_to_write(self, write: Callable[[CompetitionDatabase], None]) -> None:
        with suppress(ArenaError), CompetitionDatabase(self._competition.folder) as db:
            write(db)

    def _supervise(self) -> None:
        last_error, last_heartbeat, next_retry = "", time.monotonic(), 0.0
        while not self._stopping.wait(_POLL_S):
            if time.monotonic() - last_heartbeat > _HEARTBEAT_S:
                last_heartbeat = time.monotonic()
                self._try_to_write(audit_log.record_heartbeat)
            try:
                self._restart_services()
                with CompetitionDatabase(self._competition.folder) as db:
                    if time.monotonic() > next_retry:
                        next_retry = time.monotonic() + _RETRY_MACHINE_FAULTS_S
                        with db.transaction():
                            uploads.retry_machine_faults(db)
                    self._collect_checks(db)
                    self._start_checks(db)
            except (ArenaError, OSError) as error:
                if str(error) != last_error:
                    log.error(f"The queue is held up: {(last_error := str(error))}")

    def _restart_services(self) -> None:
        for role in (Role.LADDER, Role.RENDERER):
            if (child := self._services.get(role)) and child.process.poll() is not None:
                code = child.process.returncode
                text = f"The {role.title} ended with code {code}, and starts again."
                log.error(text)
                self._try_to_write(partial(CompetitionDatabase.set_value, key=role.key, text=text))
                self._back_off(role, self._services.pop(role))
            if role not in self._services and time.monotonic() >= self._retry_at[role]:
                self._services[role] = self._start(role)

    def _collect_checks(self, db: CompetitionDatabase) -> None:
        """Requeue each upload whose check gave no result, unless its checks keep crashing."""
        for upload, child in list(self._checks.items()):
            if child.process.poll() is not None:
                del self._checks[upload]
                if code := child.process.returncode:
                    self._back_off(upload, child)
                    self._crashes[upload] += code != BLOCKED_EXIT_CODE
        for each in db.uploads("checking"):
            if self._crashes[each.id] >= MAX_ATTEMPTS:
                upload_check.give_up(db, each)
                del self._crashes[each.id]
            elif each.id not in self._checks:
                db.set_state(each, "waiting")

    def _start_checks(self, db: CompetitionDatabase) -> None:
        """Start checks in the free slots: one at a time for each entrant, in their order."""
        queue = uploads.queue(db)
        first = {each.person: each for each in sorted(queue, key=lambda each: -each.id)}
        for upload in queue:
            running, now = self._checks.values(), time.monotonic()
            quick = sum(now - child.began < _SLOW_CHECK_S for child in running)
            if quick >= self._slots or len(running) >= self._slots + _MAX_SLOW_CHECKS:
                return
            free = all(child.person != upload.person for child in running)
            due = free and first[upload.person] == upload and now >= self._retry_at[upload.id]
            if due and db.set_state(upload, "checking"):
                self._checks[upload.id] = self._start(Role.CHECK, upload.id, person=upload.person)

    def _back_off(self, work: Role | int, failed: _Child) -> None:
        """Delay the next attempt. The pause doubles while the work keeps failing quickly."""
        now = time.monotonic()
        doubled_s = 2 * self._backoff_s.get(work, 0) * (now - failed.began < _MAX_BACKOFF_S)
        self._backoff_s[work] = min(max(doubled_s, _MIN_BACKOFF_S), _MAX_BACKOFF_S)
        self._retry_at[work] = now + self._backoff_s[work]

    def _start(self, role: Role, *more: int, person: int = 0) -> _Child:
        competition = self._competition
        arguments = role.name.lower(), os.getpid(), str(competition.folder), competition.workers
        process = start_helper("arena.services.__main__", [*arguments, competition.cluster, *more])
        return _Child(process, time.monotonic(), person)
