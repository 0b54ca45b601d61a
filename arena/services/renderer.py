"""Follows the site's runs as their games come in, and draws their boards."""

import itertools
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import msgspec
import numpy as np

from arena.common import disk
from arena.competition import sync_uploads
from arena.competition.entry_store import was_handed_in
from arena.entries.entry import name_key
from arena.report import csv_files, grades, history, profiles, stage_cache
from arena.report.html import highlights, page
from arena.report.public_view import PublicRun, names_for_others
from arena.runs import publish
from arena.runs.kinds.tournament import TournamentKind
from arena.scheduling import schedule
from arena.services import rendering, snapshot
from arena.services.snapshot import Board, Part, Sheet
from arena.stats.analysis import Analysis
from arena.store.competition_database import CompetitionDatabase
from arena.store.database import RunStore, is_run
from arena.store.plan import STORE_FILE, BotVersion, SkippedEntry

_LATEST_GAMES = 12
_FORFEITS = 5
_REPLAYS = 60
# The steward writes a run's files when an update ends, which a slow bot can put off for hours.
_FILES_EVERY_S = 120
_KIND = TournamentKind()
_EMPTY = Board("", "", {}, {}, "", anonymous=True, played=0, planned=0)


class GameLine(NamedTuple):
    number: int
    place: float
    total: int
    forfeited: bool
    opponents: list[str]


@dataclass
class _Followed:
    stamp: object = None
    memory: stage_cache.Memory = field(default_factory=dict)
    reported: str = ""
    """The audience of the last public page."""
    reported_at: float = 0.0
    files_lag_since: float | None = None


class Scribe:
    def __init__(self, desk: CompetitionDatabase) -> None:
        self._desk = desk
        self._followed: dict[Path, _Followed] = {}

    def catch_up(self) -> None:
        self._follow("ladder", self._desk.run())
        if final := self._desk.final():
            self._follow("final", self._desk.run(final))

    def _follow(self, part: Part, run: Path) -> None:
        known = self._followed.setdefault(run, _Followed())
        path = snapshot.path_of(self._desk.competition, run)
        if not is_run(run):
            _clear(path)
            known.stamp = None
            return
        withdrawn = sync_uploads.expelled(self._desk.people())
        if (stamp := (_stamp(run), withdrawn)) != known.stamp or not path.exists():
            with RunStore(run) as store:
                if part == "ladder" and sync_uploads.all_withdrawn(store.plan, withdrawn):
                    _clear(path)
                    known.stamp = stamp
                    return
                analysis = _KIND.analyse_cached(store, known.memory)
                if known.reported != store.plan.report:
                    # The board says whom the page is for, and so must not come first.
                    snapshot.report_of(self._desk.competition, run).unlink(missing_ok=True)
                disk.write(path, msgspec.msgpack.encode(drawn(store, analysis, part)))
                self._report(store, analysis, known)
            lag = None if analysis.complete else known.files_lag_since or time.monotonic()
            known.stamp, known.files_lag_since = stamp, lag
        if known.files_lag_since and time.monotonic() - known.files_lag_since > _FILES_EVERY_S:
            known.files_lag_since = None
            publish.write_all(run, use_cache=True)

    def _report(self, store: RunStore, analysis: Analysis, known: _Followed) -> None:
        """A copy of its own, since the run's page may be meant for the organiser alone."""
        stale = time.monotonic() - known.reported_at > _FILES_EVERY_S
        if analysis.complete or stale or known.reported != store.plan.report:
            path = snapshot.report_of(self._desk.competition, store.folder)
            disk.write(path, _KIND.public_page(store, analysis))
            known.reported, known.reported_at = store.plan.report, time.monotonic()


def _clear(path: Path) -> None:
    """Write an empty board. A missing one would mean that the results are yet to be drawn."""
    if snapshot.read(path) != _EMPTY:
        disk.write(path, msgspec.msgpack.encode(_EMPTY))


def drawn(store: RunStore, analysis: Analysis, part: Part) -> Board:
    """All but the sheets is made from the public run alone, so no template can give more away."""
    shown = PublicRun(store).shown(analysis)
    everyone, plan = profiles.of_all(shown), shown.plan
    context = page.for_parts(shown, everyone, _KIND.verdict(shown)) | {
        "part": part,
        "faults_shown": _FORFEITS,
        "games_due": 0 if shown.complete else schedule.games_per_bot(plan),
        "bot_link": lambda each: bot_link(part, each.bot.name),
        "game_link": lambda number: f"/{part}/games/{number}",
    }
    names = [bot.name for bot in plan.bots]
    picks = list(itertools.islice(highlights.of_any_run(shown), _REPLAYS))
    bots = {
        each.bot.name: rendering.rendered(
            "board-bot.html", context, each=each, latest=_latest(shown, each.number, names)
        )
        for each in everyone
    }
    return Board(
        table=rendering.rendered("board-table.html", context),
        replays=rendering.rendered("board-replays.html", context, picks=picks),
        bots=bots,
        sheets=_sheets(analysis, context),
        standings=csv_files.csv_text(shown.standings),
        anonymous=plan.report == "anonymous",
        played=len(shown.stored.id),
        planned=plan.games,
    )


def bot_link(part: Part, name: str) -> str:
    return f"/{part}/bot?{urlencode({'name': name})}"


def _sheets(analysis: Analysis, public: dict[str, Any]) -> dict[str, Sheet]:
    plan, part = analysis.plan, public["part"]
    aliases, versions = names_for_others(plan), history.by_name(analysis)
    names = [aliases[bot.name] for bot in plan.bots]
    standings = analysis.standings.to_dict("index")
    active = {plan.bots[place].name: place for place in plan.active}
    broken = {each.name: each for each in (*plan.skipped, *plan.rejected)}
    context = public | {"anonymous": False, "game_link": lambda n: f"/me/{part}/games/{n}"}
    sheets = {}
    known: list[BotVersion | SkippedEntry] = [*plan.bots, *broken.values()]
    table = csv_files.cells(csv_files.csv_text(grades.entrants(analysis))).to_dict("records")
    rows = {
        row["bot"]: {str(key): row[key] for key in row}
        for row in table
        if row["status"] == "ranked"
    }
    # Of two spellings of a name, the one that plays comes last, and so stands.
    own = dict.fromkeys(bot.name for bot in known if was_handed_in(bot))
    for name in sorted(own, key=active.__contains__):
        place, unplayable = active.get(name, -1), broken.get(name)
        row, link = standings.get(place), bot_link(part, aliases[name])
        html = rendering.rendered(
            "board-sheet.html",
            context,
            name=name,
            alias=aliases[name],
            page=link,
            row=row,
            unplayable=unplayable,
            own_versions=versions.get(name, []),
            version=plan.versions[place] if row else 0,
            faults=analysis.faults_by_bot.get(place, []),
            latest=_latest(analysis, place, names),
        )
        digest, rank = (plan.bots[place].hash, row["rank"] or 0) if row else ("", 0)
        failed = unplayable.hash if unplayable else ""
        sheets[name_key(name)] = Sheet(html, digest, rank, failed, link, rows.get(name, {}))
    return sheets


def _latest(analysis: Analysis, bot: int, names: list[str]) -> list[GameLine]:
    games = analysis.upheld
    rows, seats = np.nonzero(games.bots == bot)
    chosen = np.argsort(-games.id[rows])[:_LATEST_GAMES]
    return [
        GameLine(
            int(games.id[row]),
            float(games.places[row, seat]),
            int(games.totals[row, seat]),
            bool(games.forfeited[row, seat]),
            [names[other] for other in games.bots[row] if other != bot],
        )
        for row, seat in zip(rows[chosen], seats[chosen], strict=True)
    ]


def _stamp(run: Path) -> list[tuple[int, int]]:
    found = []
    for name in (STORE_FILE, f"{STORE_FILE}-wal"):
        with suppress(FileNotFoundError):
            status = (run / name).stat()
            found += [(status.st_mtime_ns, status.st_size)] * bool(status.st_size)
    return found
