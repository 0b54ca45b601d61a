"""The programs of the crew's processes: the steward, the scribe, and a check of one upload."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from arena.common.errors import ArenaError, host_error
from arena.competition.folder import CompetitionFolder
from arena.host.os import adopt_orphans, exit_when_stopped
from arena.services import site_log
from arena.services.site_log import Journal, log
from arena.store import locking
from arena.store.competition_database import CompetitionDatabase

TROUBLES = {
    "steward": "The games have stopped",
    "scribe": "The ladder's page is not kept up",
    "check": "An upload could not be checked",
}
"""By role. The desk has a memo of that name while the trouble lasts."""
WARNINGS = "warnings"
HELD_UP = 75
"""The exit code of a check that the machine or the config has kept from its result."""
_LOOK_S = 0.25
_RETRY_S = 10
# The scribe rests so many times as long as it has worked, to leave the machine to the games.
_REST = 2
_LONGEST_REST_S = 10


class _Telling(Journal):
    """A turn may last for hours, so the organiser hears how it stands once its games begin."""

    def __init__(self, desk: CompetitionDatabase) -> None:
        super().__init__()
        self._desk, self._preparing = desk, False

    def begin_turn(self) -> None:
        self.warnings, self._preparing = [], True

    def games(self, played: int, planned: int, forfeits: int) -> None:
        if self._preparing:
            self.tell_organiser()

    def tell_organiser(self) -> None:
        self._preparing = False
        _note(self._desk, "steward", "")
        _note(self._desk, WARNINGS, "\n\n".join(self.warnings))


def main(
    role: str, site: int, folder: str, workers: int | None, cluster: str | None, upload: int = 0
) -> None:
    """It ends with the `site`, which is the web process."""
    with exit_when_stopped(site):
        site_log.begin()
        adopt_orphans()
        os.chdir(folder)
        premises = CompetitionFolder(Path(folder), workers, cluster)
        with CompetitionDatabase(premises.folder) as desk:
            if role == "check":
                sys.exit(_check(premises, desk, upload))
            # One that a killed site has left may still be clearing up.
            with locking.locked(desk.folder / f".{role}-lock"):
                if role == "steward":
                    _steward(premises, desk)
                else:
                    _scribe(desk)


def _check(premises: CompetitionFolder, desk: CompetitionDatabase, upload: int) -> int:
    from arena.services.upload_check import vet

    with _attempt(desk, "check"):
        vet(premises, upload, Journal())
        return 0
    return HELD_UP


def _steward(premises: CompetitionFolder, desk: CompetitionDatabase) -> None:
    from arena.services.ladder import Steward

    failed = False
    with closing(Steward(premises, desk, progress := _Telling(desk))) as steward:
        while True:
            if failed or steward.has_news():
                progress.begin_turn()
                failed = True
                with _attempt(desk, "steward"):
                    steward.take_turn()
                    progress.tell_organiser()
                    failed = False
            time.sleep(_RETRY_S if failed else _LOOK_S)


def _scribe(desk: CompetitionDatabase) -> None:
    from arena.services.renderer import Scribe

    scribe = Scribe(desk)
    while True:
        began, rest_s = time.monotonic(), float(_LONGEST_REST_S)
        with _attempt(desk, "scribe"):
            scribe.catch_up()
            rest_s = min(rest_s, _LOOK_S + _REST * (time.monotonic() - began))
        time.sleep(rest_s)


@contextmanager
def _attempt(desk: CompetitionDatabase, role: str) -> Iterator[None]:
    """A failure that arena expects goes to the organiser, and no further."""
    try:
        yield
    except (ArenaError, OSError) as error:
        text = str(host_error(error) if isinstance(error, OSError) else error)
        text = text.replace(", then run the same command again", "; the site keeps trying")
        if text != desk.memo(role):
            log.error(f"{TROUBLES[role]}: {text}")
        _note(desk, role, text)
    else:
        _note(desk, role, "")


def _note(desk: CompetitionDatabase, topic: str, text: str) -> None:
    with suppress(ArenaError):
        desk.keep_memo(topic, text)
