"""What the site's processes print: a line for each thing that happens, and never a secret."""

import logging
import re
import sys

from arena.common.progress import Progress
from arena.common.text import printable
from arena.competition.invitations import JOIN

log = logging.getLogger("arena.web")


class _Harmless(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(re.sub(rf"{JOIN}\S+", f"{JOIN}...", super().format(record)))


def begin() -> None:
    """The libraries' messages go the same way, since theirs may quote a request's path."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Harmless("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], force=True)
    log.setLevel(logging.INFO)
    # It would warn whenever a request has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


class Journal(Progress):
    """Every update repeats much of what the one before has said, so each line is printed once."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        """Since they were last cleared."""
        self._told: set[str] = set()

    def say(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            log.info(text)

    def warn(self, text: str) -> None:
        self.warnings += [text] * (text not in self.warnings)
        self.say(f"Warning: {text}")
