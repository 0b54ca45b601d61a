"""Keeps the site's other processes going, and starts one for each upload whose turn has come."""

import os
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self

from arena.common.errors import ArenaError
from arena.competition import audit_log, uploads
from arena.competition.folder import CompetitionFolder
from arena.host.os import disk_usage, start_helper, usable_cores
from arena.services import upload_check
from arena.services.__main__ import HELD_UP
from arena.services.site_log import log
from arena.store.competition_database import CompetitionDatabase
from arena.workers.queue import MAX_ATTEMPTS

_LOOK_S = 0.2
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30
# A check that takes longer than this no longer takes up one of the lanes.
_SLOW_CHECK_S = 10
_MOST_SLOW_CHECKS = 8
_PATIENCE_S = 60
_HEARTBEAT_S = 50
_RETRY_MACHINE_FAULTS_S = 600


class _Hand(NamedTuple):
    process: "subprocess.Popen[bytes]"
    began: float
    person: int = 0


class _Pauses:
    """What fails again and again is tried less and less often."""

    def __init__(self) -> None:
        self._pauses: dict[object, tuple[float, float]] = {}

    def failed(self, what: object, began: float) -> None:
        now, (last_s, _) = time.monotonic(), self._pauses.get(what, (0.0, 0.0))
        pause_s = 2 * last_s * (now - began < _LONGEST_PAUSE_S)
        pause_s = min(max(pause_s, _FIRST_PAUSE_S), _LONGEST_PAUSE_S)
        self._pauses[what] = pause_s, now + pause_s

    def is_over(self, what: object) -> bool:
        return time.monotonic() >= self._pauses.get(what, (0.0, 0.0))[1]


def clear_leftovers(premises: CompetitionFolder) -> None:
    """Delete what killed uploads and checks have left. The site must not be serving yet."""
    disk_usage.remove_tree(str(premises.checks))
    with suppress(ArenaError, OSError), CompetitionDatabase(premises.folder) as desk:
        uploads.discard_unfinished(desk)


class Crew:
    def __init__(self, premises: CompetitionFolder, workers: int | None) -> None:
        self._premises = premises
        self._lanes = max(2, min(workers or usable_cores(), usable_cores()))
        self._standing: dict[str, _Hand] = {}
        self._checks: dict[int, _Hand] = {}
        """By upload."""
        self._pauses = _Pauses()
        self._deaths: Counter[int] = Counter()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._oversee, daemon=True)

    def __enter__(self) -> Self:
        self._tell(audit_log.note_start)
        clear_leftovers(self._premises)
        # The runs may have changed since these were drawn, as they do when a backup is restored.
        for pattern in ("*.board", "*.html"):
            for path in self._premises.checks.parent.glob(pattern):
                path.unlink(missing_ok=True)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._tell(audit_log.note_stop)
        processes = [hand.process for hand in (*self._standing.values(), *self._checks.values())]
        for process in processes:
            process.terminate()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE_S)
            process.kill()

    def _tell(self, note: Callable[[CompetitionDatabase], None]) -> None:
        with suppress(ArenaError), CompetitionDatabase(self._premises.folder) as desk:
            note(desk)

    def _oversee(self) -> None:
        told, beat, next_retry = "", time.monotonic(), 0.0
        while not self._stopping.wait(_LOOK_S):
            if time.monotonic() - beat > _HEARTBEAT_S:
                beat = time.monotonic()
                self._tell(audit_log.note_alive)
            try:
                self._keep_standing()
                with CompetitionDatabase(self._premises.folder) as desk:
                    if time.monotonic() > next_retry:
                        next_retry = time.monotonic() + _RETRY_MACHINE_FAULTS_S
                        with desk.changing():
                            uploads.retry_machine_faults(desk)
                    self._take_back(desk)
                    self._hand_out(desk)
            except (ArenaError, OSError) as error:
                if str(error) != told:
                    log.error(f"The queue is held up: {(told := str(error))}")

    def _keep_standing(self) -> None:
        for role in ("steward", "scribe"):
            if (hand := self._standing.get(role)) and hand.process.poll() is not None:
                text = f"The {role} ended with code {hand.process.returncode}, and starts again."
                log.error(text)
                self._tell(partial(CompetitionDatabase.keep_memo, topic=role, text=text))
                self._pauses.failed(role, self._standing.pop(role).began)
            if role not in self._standing and self._pauses.is_over(role):
                self._standing[role] = self._started(role)

    def _take_back(self, desk: CompetitionDatabase) -> None:
        """An upload whose check came to no result waits again, unless it keeps ending checks."""
        for upload, hand in list(self._checks.items()):
            if hand.process.poll() is not None:
                del self._checks[upload]
                if code := hand.process.returncode:
                    self._pauses.failed(upload, hand.began)
                    self._deaths[upload] += code != HELD_UP
        for each in desk.uploads("checking"):
            if self._deaths[each.id] >= MAX_ATTEMPTS:
                upload_check.give_up(desk, each)
                del self._deaths[each.id]
            elif each.id not in self._checks:
                desk.move(each, "waiting")

    def _hand_out(self, desk: CompetitionDatabase) -> None:
        """One at a time of each entrant's, in the order in which they came."""
        queue = uploads.queue(desk)
        first = {each.person: each for each in sorted(queue, key=lambda each: -each.id)}
        for upload in queue:
            hands, now = self._checks.values(), time.monotonic()
            quick = sum(now - hand.began < _SLOW_CHECK_S for hand in hands)
            if quick >= self._lanes or len(hands) >= self._lanes + _MOST_SLOW_CHECKS:
                return
            free = all(hand.person != upload.person for hand in hands)
            due = free and first[upload.person] == upload and self._pauses.is_over(upload.id)
            if due and desk.move(upload, "checking"):
                hand = self._started("check", upload.id)
                self._checks[upload.id] = hand._replace(person=upload.person)

    def _started(self, role: str, *more: int) -> _Hand:
        premises = self._premises
        where = str(premises.folder), premises.workers, premises.cluster
        process = start_helper("arena.services.__main__", [role, os.getpid(), *where, *more])
        return _Hand(process, time.monotonic())
