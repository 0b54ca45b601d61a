"""Run one of the site's background processes: the ladder service, the renderer or a check."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from arena.common.errors import ArenaError, describe_error
from arena.competition.site_setup import CompetitionFolder
from arena.host.os import adopt_orphans, exit_when_stopped
from arena.services import site_log
from arena.services.process_roles import BLOCKED_EXIT_CODE, WARNINGS_KEY, Role
from arena.services.site_log import LogProgress, log
from arena.store import locking
from arena.store.competition_database import CompetitionDatabase

_POLL_S = 0.25
_RETRY_S = 10
# The renderer sleeps this many times as long as it has worked, to leave the machine to the games.
_SLEEP_FACTOR = 2


class _LadderProgress(LogProgress):
    """Progress that shows the organiser an update's warnings, even if its games take hours."""

    def __init__(self, db: CompetitionDatabase) -> None:
        super().__init__()
        self._db, self._preparing = db, False

    def begin_update(self) -> None:
        self.warnings, self._preparing = [], True

    def games(self, played: int, planned: int, forfeits: int) -> None:
        if self._preparing:
            self.publish()

    def publish(self) -> None:
        self._preparing = False
        _try_to_set(self._db, Role.LADDER.key, "")
        _try_to_set(self._db, WARNINGS_KEY, "\n\n".join(self.warnings))


def main(
    name: str, web_pid: int, folder: str, workers: int | None, cluster: str | None, upload: int = 0
) -> None:
    """Run the `Role` of this name. The process ends when the web process does."""
    with exit_when_stopped(web_pid):
        site_log.configure()
        adopt_orphans()
        os.chdir(folder)
        role, competition = Role[name.upper()], CompetitionFolder(Path(folder), workers, cluster)
        with CompetitionDatabase(competition.folder) as db:
            if role is Role.CHECK:
                from arena.services.upload_check import check_upload

                done = _attempt(db, role, partial(check_upload, competition, upload, LogProgress()))
                sys.exit(0 if done else BLOCKED_EXIT_CODE)
            # Wait for the lock: a process left over from a killed site may still be cleaning up.
            with locking.locked(db.folder / f".{role.key}-lock"):
                if role is Role.LADDER:
                    _run_ladder(competition, db)
                else:
                    _run_renderer(db)


def _run_ladder(competition: CompetitionFolder, db: CompetitionDatabase) -> None:
    from arena.services.ladder import LadderService

    failed, progress = False, _LadderProgress(db)
    with closing(LadderService(competition, db, progress)) as service:
        while True:
            if failed or service.has_changes():
                progress.begin_update()
                failed = not _attempt(db, Role.LADDER, service.update)
                if not failed:
                    progress.publish()
            time.sleep(_RETRY_S if failed else _POLL_S)


def _run_renderer(db: CompetitionDatabase) -> None:
    from arena.services.renderer import Renderer

    renderer = Renderer(db)
    while True:
        began = time.monotonic()
        done = _attempt(db, Role.RENDERER, renderer.refresh)
        sleep_s = _POLL_S + _SLEEP_FACTOR * (time.monotonic() - began)
        time.sleep(min(sleep_s, _RETRY_S) if done else _RETRY_S)


def _attempt(db: CompetitionDatabase, role: Role, work: Callable[[], None]) -> bool:
    """Do the work, and return whether it succeeded. Report expected errors to the organiser."""
    try:
        work()
    except (ArenaError, OSError) as error:
        text = describe_error(error)
        text = text.replace(", then run the same command again", "; the site keeps trying")
        if text != db.get_value(role.key):
            log.error(f"{role.error_heading}: {text}")
        _try_to_set(db, role.key, text)
        return False
    _try_to_set(db, role.key, "")
    return True


def _try_to_set(db: CompetitionDatabase, key: str, text: str) -> None:
    with suppress(ArenaError):
        db.set_value(key, text)
