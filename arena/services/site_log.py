"""Log the activity of the site's processes, with the secrets of links redacted."""

import logging
import re
import sys

from arena.common.progress import Progress
from arena.common.text import printable
from arena.competition.invitations import JOIN

log = logging.getLogger("arena.web")


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(re.sub(rf"{JOIN}\S+", f"{JOIN}...", super().format(record)))


def configure() -> None:
    """Send all logging through the formatter, since a library may quote a request's path."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], force=True)
    log.setLevel(logging.INFO)
    # Silence waitress's warning about each request that has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


class LogProgress(Progress):
    """Progress that logs each line once, since every update repeats much of the one before."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        """The warnings since the list was last cleared."""
        self._logged: set[str] = set()

    def say(self, text: str) -> None:
        if text not in self._logged:
            self._logged.add(text)
            log.info(text)

    def warn(self, text: str) -> None:
        self.warnings += [text] * (text not in self.warnings)
        self.say(f"Warning: {text}")
