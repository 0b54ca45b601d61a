"""Follow the site's runs as their games come in, and render a snapshot of each."""

import itertools
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from arena.common import disk
from arena.competition.roster.people import Roster
from arena.config.competitions import was_handed_in
from arena.entries.entry import entry_key
from arena.report import csv_files, entrants_table, profiles, stage_cache, stage_history
from arena.report.html import highlights, page
from arena.report.public_view import PublicRun, public_names
from arena.runs import output_files
from arena.runs.kinds.tournament import TournamentKind
from arena.scheduling import schedule
from arena.services import results_snapshot
from arena.services.results_snapshot import EntrantResults, Part, RunSnapshot, bot_url
from arena.stats.analysis import Analysis
from arena.store.competition_database import CompetitionDatabase
from arena.store.plan import STORE_FILE, BotVersion, SkippedEntry
from arena.store.run_database import RunStore, is_run

_TEMPLATES = Path(__file__).with_name("templates")
_MAX_LATEST_GAMES, _MAX_FORFEITS, _MAX_REPLAYS = 12, 5, 60
# Rewrite a run's files this often. The ladder service waits for an update's end, maybe for hours.
_FILES_EVERY_S = 120
_KIND = TournamentKind()


@dataclass
class _RunState:
    """What the renderer remembers of a run from one refresh to the next."""

    rendered_version: object = None
    cache: stage_cache.MemoryCache = field(default_factory=dict)
    report_audience: str = ""
    reported_at: float = 0.0
    files_stale_since: float | None = None


class Renderer:
    def __init__(self, db: CompetitionDatabase) -> None:
        self._db = db
        self._states: dict[Path, _RunState] = {}

    def refresh(self) -> None:
        """Render the ladder and the final again, if they have changed."""
        self._refresh_run("ladder", self._db.run_folder())
        if final := self._db.final():
            self._refresh_run("final", self._db.run_folder(final))

    def _refresh_run(self, part: Part, run: Path) -> None:
        state = self._states.setdefault(run, _RunState())
        path = results_snapshot.snapshot_path(self._db.competition, run)
        if not is_run(run):
            _clear(path)
            state.rendered_version = None
            return
        version = _file_version(run), self._db.entries_version()
        if version != state.rendered_version or not path.exists():
            roster = Roster(self._db)
            withdrawn, owners = roster.withdrawn_keys(), {p.entry: p.id for p in roster.current()}
            with RunStore(run) as store:
                if part == "ladder" and results_snapshot.are_all_withdrawn(store.plan, withdrawn):
                    _clear(path)
                    state.rendered_version = version
                    return
                analysis = _KIND.analyse_cached(store, state.cache)
                report = results_snapshot.report_path(self._db.competition, run)
                if new_audience := state.report_audience != store.plan.report:
                    # Delete the old report before the snapshot declares a new audience for it.
                    report.unlink(missing_ok=True)
                rendered = _render_snapshot(store, analysis, part, owners)
                disk.write(path, msgspec.msgpack.encode(rendered))
                stale = time.monotonic() - state.reported_at > _FILES_EVERY_S
                if analysis.complete or stale or new_audience:
                    # The site has its own report, since the run's may be for the organiser alone.
                    disk.write(report, _KIND.public_page(store, analysis))
                    state.report_audience, state.reported_at = store.plan.report, time.monotonic()
            since = None if analysis.complete else state.files_stale_since or time.monotonic()
            state.rendered_version, state.files_stale_since = version, since
        if state.files_stale_since and time.monotonic() - state.files_stale_since > _FILES_EVERY_S:
            state.files_stale_since = None
            output_files.write_all(run, use_cache=True)


def _clear(path: Path) -> None:
    """Write an empty snapshot. A missing one would mean that the results are yet to be rendered."""
    if results_snapshot.read(path) != RunSnapshot():
        disk.write(path, msgspec.msgpack.encode(RunSnapshot()))


def _render(template: str, variables: dict[str, Any], **more: Any) -> str:
    return page.environment(_TEMPLATES).get_template(template).render(variables, **more)


def _render_snapshot(
    store: RunStore, analysis: Analysis, part: Part, owners: dict[str, int]
) -> RunSnapshot:
    """Render a run. The public sections get only its public view, so no template can leak more."""
    public = PublicRun(store).shown(analysis)
    everyone, plan = profiles.build_profiles(public), public.plan
    variables = page.standings_context(public, everyone, _KIND.verdict(public)) | {
        "part": part,
        "faults_shown": _MAX_FORFEITS,
        "games_due": 0 if public.complete else schedule.games_per_bot(plan),
        "bot_link": lambda each: bot_url(part, each.bot.name),
        "game_link": lambda number: f"/{part}/games/{number}",
    }
    names = [bot.name for bot in plan.bots]
    picks = list(itertools.islice(highlights.find_highlights(public), _MAX_REPLAYS))
    bots = {
        each.bot.name: _render(
            "snapshot-bot.html", variables, each=each, latest=_latest(public, each.number, names)
        )
        for each in everyone
    }
    return RunSnapshot(
        standings_html=_render("snapshot-standings.html", variables),
        replays_html=_render("snapshot-replays.html", variables, picks=picks),
        bots_html=bots,
        entrants=_render_entrants(analysis, variables, owners),
        entrant_rows=_index_entrant_rows(analysis),
        standings_csv=csv_files.csv_text(public.standings),
        anonymous=plan.report == "anonymous",
        played=len(public.stored.id),
        planned=plan.games,
    )


def _render_entrants(
    analysis: Analysis, public_variables: dict[str, Any], owners: dict[str, int]
) -> dict[str, EntrantResults]:
    plan, part = analysis.plan, public_variables["part"]
    aliases, versions = public_names(plan), stage_history.versions_by_name(analysis)
    names = [aliases[bot.name] for bot in plan.bots]
    standings = analysis.standings.to_dict("index")
    active = {plan.bots[index].name: index for index in plan.active}
    broken = {each.name: each for each in (*plan.skipped, *plan.rejected)}
    homes = {key: f"{results_snapshot.ORGANISER_ENTRANTS_URL}/{id}" for key, id in owners.items()}
    bots: list[BotVersion | SkippedEntry] = [*plan.bots, *broken.values()]
    keys = _keys_by_name(bots)

    def render_section(variables: dict[str, Any], home: str) -> str:
        links = {"home": home, "game_link": lambda number: f"{home}/{part}/games/{number}"}
        return _render("snapshot-entrant.html", variables | links)

    results = {}
    # Sort active bots last, so that they overwrite other spellings of the same name.
    for name in sorted(keys, key=active.__contains__):
        index, unplayable, key = active.get(name, -1), broken.get(name), keys[name]
        row = standings.get(index)
        variables = public_variables | {
            "anonymous": False,
            "name": name,
            "alias": aliases[name],
            "public_url": bot_url(part, aliases[name]),
            "row": row,
            "unplayable": unplayable,
            "own_versions": versions.get(name, []),
            "version": plan.versions[index] if row else 0,
            "faults": analysis.faults_by_bot.get(index, []),
            "latest": _latest(analysis, index, names),
        }
        results[key] = EntrantResults(
            html=render_section(variables, "/me"),
            organiser_html=render_section(variables, homes[key]) if key in homes else "",
            hash=plan.bots[index].hash if row else "",
            rank=(row["rank"] or 0) if row else 0,
            unplayable_hash=unplayable.hash if unplayable else "",
            public_name=aliases[name],
        )
    return results


def _index_entrant_rows(analysis: Analysis) -> dict[str, dict[str, str]]:
    """Return each entrant's row. If a name has two spellings, use the ranked bot's."""
    plan = analysis.plan
    keys = _keys_by_name([*plan.withdrawn, *plan.bots, *plan.skipped])
    rows = entrants_table.rows_by_name(analysis)
    ranked_last = sorted(keys.keys() & rows, key=lambda n: (rows[n]["status"] == "ranked", n))
    return {keys[name]: rows[name] for name in ranked_last}


def _keys_by_name(bots: list[BotVersion | SkippedEntry]) -> dict[str, str]:
    """Map each entrant's name in a run to the key of their last version's entry."""
    return {bot.name: entry_key(bot) for bot in bots if was_handed_in(bot)}


def _latest(analysis: Analysis, bot: int, names: list[str]) -> list[dict[str, Any]]:
    """Return the latest games of the bot with this index."""
    games = analysis.valid_games
    rows, seats = np.nonzero(games.bots == bot)
    chosen = np.argsort(-games.id[rows])[:_MAX_LATEST_GAMES]
    return [
        {
            "number": int(games.id[row]),
            "place": float(games.places[row, seat]),
            "total": int(games.totals[row, seat]),
            "forfeited": bool(games.forfeited[row, seat]),
            "opponents": [names[other] for other in games.bots[row] if other != bot],
        }
        for row, seat in zip(rows[chosen], seats[chosen], strict=True)
    ]


def _file_version(run: Path) -> list[tuple[int, int]]:
    """Return a value that changes whenever the run's database does."""
    version = []
    for name in (STORE_FILE, f"{STORE_FILE}-wal"):
        with suppress(FileNotFoundError):
            status = (run / name).stat()
            version += [(status.st_mtime_ns, status.st_size)] * bool(status.st_size)
    return version
