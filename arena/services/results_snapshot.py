"""Define the snapshot: what the site shows of a run, rendered ahead so that no reader waits.

The renderer writes it and the web process reads it. If its file is lost, it is rendered again.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

import msgspec

from arena.common import fingerprint
from arena.config.competitions import was_handed_in
from arena.entries.entry import entry_key
from arena.store.plan import Plan
from arena.store.run_folder import SITE, WORK

Part = Literal["ladder", "final"]
"""One of a competition's two runs."""
PARTS: tuple[Part, ...] = ("final", "ladder")
SUFFIX = ".board"
ORGANISER_ENTRANTS_URL = "/organiser/entrants"


class EntrantResults(msgspec.Struct, frozen=True):
    """The results of one entrant, which only they and the organisers may see."""

    html: str = ""
    organiser_html: str = ""
    """The same section with links to the organiser's routes, if the roster has the entry."""
    hash: str = ""
    """The hash of the version that is ranked."""
    rank: int = 0
    unplayable_hash: str = ""
    """The hash of an entry that the run could not start."""
    public_name: str = ""


class RunSnapshot(msgspec.Struct, frozen=True):
    standings_html: str = ""
    replays_html: str = ""
    bots_html: dict[str, str] = {}
    """Each bot's section, by the name that everybody sees."""
    entrants: dict[str, EntrantResults] = {}
    """Each entrant's results, by `entry_key`."""
    entrant_rows: dict[str, dict[str, str]] = {}
    """The run's table of entrants, by `entry_key`. It excludes the organiser's own bots."""
    standings_csv: str = ""
    anonymous: bool = True
    played: int = 0
    planned: int = 0


def snapshot_path(competition: Path, run: Path) -> Path:
    return competition / SITE / WORK / f"{run.name}-{fingerprint.hash_source()}{SUFFIX}"


def report_path(competition: Path, run: Path) -> Path:
    return snapshot_path(competition, run).with_suffix(".html")


def are_all_withdrawn(plan: Plan, withdrawn: frozenset[str]) -> bool:
    """Tell whether every bot on this ladder is withdrawn. If so, it pauses and keeps its games."""
    bots = [plan.bots[index] for index in plan.active if not plan.bots[index].is_house]
    return all(was_handed_in(bot) and entry_key(bot) in withdrawn for bot in bots)


def bot_url(part: Part, name: str) -> str:
    return f"/{part}/bot?{urlencode({'name': name})}"


def read(path: Path) -> RunSnapshot | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=RunSnapshot)
    return None
