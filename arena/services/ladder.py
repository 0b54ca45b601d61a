"""Keep the ladder up to date, play the final, and grade. Only this writes the site's runs.

It stores accepted uploads in `entries/`, and then plays an update, as `arena run --update`
would. When something changes, it interrupts the update and begins the next, which resumes the
games that are left. All its lasting state is in the database or the run, and each step can be
repeated, so it may be killed at any moment.
"""

import os
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from arena.common.errors import ArenaError, InputError
from arena.common.progress import Progress
from arena.competition import entry_folder, sync
from arena.competition.grading import orders
from arena.competition.roster.people import Roster
from arena.competition.site_setup import CompetitionFolder, new_ladder_hint
from arena.config.competitions import CONFIG, ENTRIES, was_handed_in
from arena.config.settings import Config, FinalConfig, LineUp
from arena.entries.entry import entry_key
from arena.runs import finals, output_files, runner
from arena.runs.fair_game_order import BotSpeeds, PlayRestart
from arena.runs.kinds.tournament import TournamentKind
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.services import grading
from arena.services.results_snapshot import are_all_withdrawn
from arena.store import pseudonyms, run_folder
from arena.store.competition_database import CompetitionDatabase, rewriting_key
from arena.store.competition_records import UNCHECKED, FinalRequest
from arena.store.games import FinishedGame
from arena.store.plan import Audience, Plan
from arena.store.run_database import RunStore, is_run, stored_plan

# Minimum play before a restart: starting takes seconds, and uploads batched together share games.
_MIN_UPDATE_S = 3
_MIN_UPDATE_WHILE_BUSY_S = 20
# Wait until files are unchanged for this long, so a half-copied entry isn't played or seen as gone.
_SETTLING_S = 5
_POLL_S = 0.5
_RETEST_BOTS_AFTER_S = 3600
_FileStates = list[tuple[str, int, int]]


class LadderService:
    def __init__(
        self, competition: CompetitionFolder, db: CompetitionDatabase, progress: Progress
    ) -> None:
        self._competition, self._db, self._progress = competition, db, progress
        self._speeds = BotSpeeds()
        self._open_stores = ExitStack()
        self._open_runs: set[Path] = set()
        self._unpublished: Path | None = None
        self._final: FinalRequest | None = None
        self._files, self._changed_at = self._scan_files(), time.monotonic() - _SETTLING_S
        self._files_at_update: _FileStates | None = None
        """The files as they were when the last update began."""
        self._withdrawn: frozenset[str] = frozenset()
        """The keys of the entries that were withdrawn then."""
        self._version: object = None
        """The database's `entries_version` then."""
        self._games_began = self._polled_at = 0.0
        self._interrupted = False
        self._tested: tuple[object, set[str]] = None, set()
        """A run and its execution config, and the bots that are known to start under those."""
        self._retest_at = 0.0

    def has_changes(self) -> bool:
        if self._interrupted or self._due_final() != self._final or orders.find_due(self._db):
            return True
        to_file = self._db.entries_version() != self._version or bool(self._db.uploads("passed"))
        return self._has_settled() and (to_file or self._files != self._files_at_update)

    def update(self) -> None:
        """Play until all is done or something changes. Raise ArenaError or OSError on failure."""
        self._interrupted = False
        while not self._has_settled():
            time.sleep(_POLL_S)
        try:
            self._sync_and_play()
        except PlayRestart:
            self._interrupted = True

    def close(self) -> None:
        """Write the CSV files for the games so far, so that `arena verify` can check them."""
        with self._open_stores, suppress(ArenaError, OSError):
            if self._unpublished and is_run(self._unpublished):
                with run_folder.claim(self._unpublished, fresh=False):
                    output_files.write_all(self._unpublished, use_cache=True)

    def _sync_and_play(self) -> None:
        db, ladder = self._db, self._db.run_folder()
        self._final = final = self._due_final()
        plan = stored_plan(ladder)
        self._require_entries(plan)
        with entry_folder.locked(self._competition.folder):
            try:
                # Note the version first, so that a change during the sync is not missed.
                self._version = db.entries_version()
                self._withdrawn = withdrawn = Roster(db).withdrawn_keys()
                sync.sync(db)
            finally:
                self._files_at_update = self._files = self._scan_files()
            config = self._competition.config(with_bots=True)
        if order := orders.find_due(db):
            grading.carry_out(self._competition, db, order)
            # The entries may have changed meanwhile.
            raise PlayRestart
        for upload in db.uploads("filed"):
            self._speeds.record(upload.hash, upload.pace_s)
        _set_audience(db, ladder, config.report or "full")
        if final:
            _set_audience(db, db.run_folder(final), config.report or "full")
        assert config.line_up
        changed = plan and config.describe_changes(plan)
        if plan and changed and not any(map(was_handed_in, plan.bots)):
            self._open_stores.close()
            self._open_runs.clear()
            self._tested = None, set()
            self._progress.say(
                "The conditions have changed before any entrant has played. The old ladder is now "
                f"in {run_folder.move_aside(ladder)}."
            )
        elif plan and not (config.line_up.bots or are_all_withdrawn(plan, withdrawn)):
            raise InputError(
                f"{ENTRIES}/ is empty, and the ladder has bots that nobody has withdrawn. "
                f"Put them back, or {new_ladder_hint(ladder)}."
            )
        # Stop updating the ladder once the final has begun.
        if config.line_up.bots and not (final and is_run(db.run_folder(final))):
            self._play(config, ladder, update=True)
        if final and final.state == "ordered" and not db.uploads("passed"):
            self._play_final(config, ladder, final)

    def _require_entries(self, plan: Plan | None) -> None:
        """Raise if `entries/` was moved away. Recreating it would block moving it back."""
        entries = self._competition.folder / ENTRIES
        if not entries.is_dir() and (plan or self._db.uploads("filed")):
            self._files_at_update = self._files
            raise InputError(
                f"{entries} is missing. Put it back, and the ladder goes on with nothing lost. "
                "Uploads are stored meanwhile."
            )

    def _play(self, config: Config, run: Path, update: bool) -> None:
        self._games_began = 0.0
        self._keep_open(run)
        # Reuse recent startup tests, which would take longer than a short update's games.
        if (run, config.execution) != self._tested[0] or time.monotonic() > self._retest_at:
            self._tested = (run, config.execution), set()
            self._retest_at = time.monotonic() + _RETEST_BOTS_AFTER_S
        request = RunRequest(
            config,
            TournamentKind(config.games_per_bot),
            run,
            RecoveryHints(new_ladder_hint(run) if update else "set the final aside"),
            skip_broken=True,
            cluster=self._competition.cluster,
            update=update,
            order=self._speeds.jobs,
            after_games=self._after_games,
            withdrawn_entries=self._withdrawn,
            known_to_start=self._tested[1],
        )
        self._unpublished = run
        runner.play(request, self._progress)
        self._unpublished = None
        self._keep_open(run)

    def _play_final(self, config: Config, ladder: Path, final: FinalRequest) -> None:
        """Play the final. Of the config's own bots only baselines play, and displace no entrant."""
        assert config.line_up
        plan = stored_plan(ladder)
        bots = [plan.bots[index] for index in plan.active] if plan else []
        bots = [bot for bot in bots if was_handed_in(bot) and not bot.baseline]
        entrants = frozenset(bot.name for bot in bots if entry_key(bot) not in self._withdrawn)
        if not (plan and entrants):
            raise InputError("No entrant's bot is on the ladder. Set the final aside.")
        baselines = tuple(bot for bot in config.line_up.bots if bot.baseline)
        cut = FinalConfig(ladder, min(final.top or len(entrants), len(entrants)), entrants)
        line_up = LineUp(baselines, config.line_up.field, final=cut, withdrawn=plan.withdrawn)
        name, games = f"{config.name}: the final", final.games or config.games_per_bot
        config = replace(config, name=name, line_up=line_up, games_per_bot=games)
        run = self._db.run_folder(final)
        self._play(finals.add_finalists(config, run, False, self._progress), run, update=False)
        with self._db.transaction():
            if self._db.final() == final:
                self._final = structs.replace(final, state="played")
                self._db.put(self._final)
                self._db.record("", "the final is over")

    def _due_final(self) -> FinalRequest | None:
        return None if self._db.uploads(*UNCHECKED) else self._db.final()

    def _after_games(self, plan: Plan, games: list[FinishedGame]) -> None:
        if self._speeds.record_games(plan, games) or self._should_restart():
            raise PlayRestart

    def _should_restart(self) -> bool:
        now = time.monotonic()
        self._games_began = self._games_began or now
        if now - self._games_began < _MIN_UPDATE_S or now - self._polled_at < _POLL_S:
            return False
        self._polled_at = now
        busy = now - self._games_began < _MIN_UPDATE_WHILE_BUSY_S and self._db.uploads("waiting")
        return self.has_changes() and not busy

    def _keep_open(self, run: Path) -> None:
        """Hold the run open for writing. Otherwise each update would wait for all its readers."""
        if run not in self._open_runs and is_run(run):
            self._open_stores.enter_context(RunStore(run, write=True))
            self._open_runs.add(run)

    def _has_settled(self) -> bool:
        if (files := self._scan_files()) != self._files:
            self._files, self._changed_at = files, time.monotonic()
        return time.monotonic() - self._changed_at >= _SETTLING_S

    def _scan_files(self) -> _FileStates:
        base, states = self._competition.folder, []
        for path in (base / CONFIG, *sorted((base / ENTRIES).glob("[!.]*"))):
            with suppress(FileNotFoundError):
                status = os.stat(path)
                states.append((path.name, status.st_mtime_ns, status.st_size))
        return states


def _set_audience(db: CompetitionDatabase, run: Path, audience: Audience) -> None:
    """Apply the config's `report` to a run and its files, even after the final ends updates."""
    plan, key = stored_plan(run), rewriting_key(run)
    if not plan or (plan.report == audience and not db.get_value(key)):
        return
    with run_folder.claim(run, fresh=False):
        db.set_value(key, audience)
        with RunStore(run, write=True) as store:
            store.replace_plan(pseudonyms.assign(structs.replace(store.plan, report=audience)))
        output_files.write_all(run, use_cache=True)
        db.set_value(key, "")
