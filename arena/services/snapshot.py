"""What the site shows of a run, drawn ahead by the scribe so that no reader waits for a figure.

A board is a working file. It may be lost, and is then drawn again.
"""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from arena.common import fingerprint
from arena.competition.entry_store import was_handed_in
from arena.entries.entry import name_key
from arena.store.folder import SITE, WORK
from arena.store.plan import Plan

Part = Literal["ladder", "final"]
PARTS: tuple[Part, ...] = ("final", "ladder")


class Sheet(Struct, frozen=True):
    """For one entrant's eyes."""

    html: str
    hash: str = ""
    """Of the version that is ranked."""
    rank: int = 0
    unplayable: str = ""
    """The hash of an entry that the run could not start."""
    page: str = ""
    """The address of its public page."""
    grades: dict[str, str] = {}
    """Its row of entrants.csv, if it is ranked."""

    def linked_from(self, home: str) -> str:
        """For the organiser. Nobody's text is taken for a link, since its quotes are escaped."""
        return self.html.replace('href="/me/', f'href="{home}/')


class Board(Struct, frozen=True):
    """The texts are HTML, but for `standings`."""

    table: str
    replays: str
    bots: dict[str, str]
    """By the name that everybody sees."""
    sheets: dict[str, Sheet]
    """By the `name_key` of the true name."""
    standings: str
    anonymous: bool
    played: int
    planned: int

    def table_for(self, reader: Sheet | None) -> str:
        """With the reader's own bot marked."""
        link = f'href="{reader.page}"' if reader else ""
        return self.table.replace(link, f'class="you" {link}') if reader else self.table


def path_of(competition: Path, run: Path) -> Path:
    return competition / SITE / WORK / f"{run.name}-{fingerprint.hash_source()}.board"


def report_of(competition: Path, run: Path) -> Path:
    return path_of(competition, run).with_suffix(".html")


def read(path: Path) -> Board | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return _decoded(path, status.st_ino, status.st_mtime_ns)
    return None


@lru_cache(maxsize=4)
def _decoded(path: Path, *stamp: int) -> Board | None:
    with suppress(msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=Board)
    return None


def places_of(plan: Plan, entrant: str) -> list[int]:
    """Of that person's versions, under the latest spelling of their name."""
    own = [
        bot.name
        for bot in plan.bots
        if was_handed_in(bot) and name_key(bot.name) == name_key(entrant)
    ]
    return [place for place, bot in enumerate(plan.bots) if bot.name in own[-1:]]
