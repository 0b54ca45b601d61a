"""Keeps the ladder up to date, and plays the final. It alone writes the site's runs.

Theory of operation. The steward files what has passed its check, and then plays an update, as
`arena run --update` would. When there is news, it breaks the update off and begins the next, which
goes on with the games that are left. All that it must remember is in the desk or the run, and each
step can be repeated, so it may be killed at any moment.
"""

import os
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from arena.common.errors import ArenaError, InputError
from arena.common.progress import Progress
from arena.competition import entry_store, sync_uploads
from arena.competition.folder import CompetitionFolder, start_anew
from arena.config.competitions import CONFIG, ENTRIES
from arena.config.settings import Config, FinalConfig, LineUp
from arena.entries.entry import name_key
from arena.host.os import disk_usage
from arena.runs import conditions, finals, publish, runner
from arena.runs.fair_scheduling import Overtaken, Pace
from arena.runs.kinds.tournament import TournamentKind
from arena.runs.run_request import RecoveryHints, RunRequest
from arena.store import folder, pseudonyms
from arena.store.competition_database import (
    UNCHECKED,
    CompetitionDatabase,
    FinalOrder,
    rewriting_topic,
)
from arena.store.database import RunStore, is_run, stored_plan
from arena.store.games import FinishedGame
from arena.store.plan import Audience, Plan

# Beginning an update costs some seconds, and uploads that enter together share their games.
_SHORTEST_TURN_S = 3
_SHORTEST_IN_A_RUSH_S = 20
# An entry that is still being copied should not be played, or taken for one that is gone.
_SETTLING_S = 5
_LOOK_S = 0.5
_TRUSTED_S = 3600
# The build of an upload that never entered.
_UNCLAIMED_S = 3600
_Survey = list[tuple[str, int, int]]


class Steward:
    def __init__(
        self, premises: CompetitionFolder, desk: CompetitionDatabase, progress: Progress
    ) -> None:
        self._premises, self._desk, self._progress = premises, desk, progress
        self._pace = Pace()
        self._held = ExitStack()
        self._open_runs: set[Path] = set()
        self._unpublished: Path | None = None
        self._final: FinalOrder | None = None
        self._surveyed, self._changed_at = self._survey(), time.monotonic() - _SETTLING_S
        self._entered: _Survey | None = None
        """The files as they were when the last update began."""
        self._expelled: frozenset[str] = frozenset()
        """Who was withdrawn then."""
        self._turn_began = self._looked = 0.0
        self._overtaken = False
        self._tried: tuple[object, set[str]] = None, set()
        """For which run and machine, the bots that are known to start."""
        self._trusted_until = 0.0

    def has_news(self) -> bool:
        if self._overtaken or self._due_final() != self._final:
            return True
        withdrawals = sync_uploads.expelled(self._desk.people()) != self._expelled
        to_file = withdrawals or bool(self._desk.uploads("passed"))
        return self._has_settled() and (to_file or self._surveyed != self._entered)

    def take_turn(self) -> None:
        """Until all is played, or there is news. Raises ArenaError or OSError if it can't play."""
        self._overtaken = False
        while not self._has_settled():
            time.sleep(_LOOK_S)
        try:
            self._catch_up()
        except Overtaken:
            self._overtaken = True

    def close(self) -> None:
        """Leaves the CSV files as the games stand, so that `arena verify` can check them."""
        with self._held, suppress(ArenaError, OSError):
            if self._unpublished and is_run(self._unpublished):
                with folder.claimed(self._unpublished, fresh=False):
                    publish.write_all(self._unpublished, use_cache=True)

    def _catch_up(self) -> None:
        desk, ladder = self._desk, self._desk.run()
        self._final = final = self._due_final()
        plan = stored_plan(ladder)
        self._require_entries(plan)
        with entry_store.opened(self._premises.folder) as drawer:
            try:
                self._expelled = expelled = sync_uploads.bring_up_to_date(desk, drawer)
            finally:
                self._entered = self._surveyed = self._survey()
            config = self._premises.config(with_bots=True)
        for build in self._premises.builds.glob("*"):
            if time.time() - build.stat().st_mtime > _UNCLAIMED_S:
                disk_usage.remove_tree(str(build))
        for upload in desk.uploads("filed"):
            self._pace.note(upload.hash, upload.pace_s)
        _set_audience(desk, ladder, config.report or "full")
        if final:
            _set_audience(desk, desk.run(final), config.report or "full")
        config = self._without(expelled, config)
        assert config.line_up
        if plan and _is_obsolete(plan, config):
            self._put_aside(ladder, "The conditions have changed before any entrant has played")
        elif plan and not (config.line_up.bots or sync_uploads.all_withdrawn(plan, expelled)):
            raise InputError(
                f"{ENTRIES}/ is empty, and the ladder has bots that nobody has withdrawn. "
                f"Put them back, or {start_anew(ladder)}."
            )
        # Once the final has begun, the ladder stands still.
        if config.line_up.bots and not (final and is_run(desk.run(final))):
            self._play(config, ladder, update=True)
        if final and final.state == "ordered" and not desk.uploads("passed"):
            self._play_final(config, ladder, final)

    def _require_entries(self, plan: Plan | None) -> None:
        """Wait for a folder that was moved away. If a new one were made, it could not move back."""
        entries = self._premises.folder / ENTRIES
        if not entries.is_dir() and (plan or self._desk.uploads("filed")):
            self._entered = self._surveyed
            raise InputError(
                f"{entries} is missing. Put it back, and the ladder goes on with nothing lost. "
                "Uploads are stored meanwhile."
            )

    def _without(self, expelled: frozenset[str], config: Config) -> Config:
        """Their files are gone, unless it is the config that gives an entry its name."""
        assert config.line_up
        entries, bots = self._premises.folder / ENTRIES, config.line_up.bots
        kept = (
            b
            for b in bots
            if b.baseline or b.source.parent != entries or name_key(b.name) not in expelled
        )
        return replace(config, line_up=replace(config.line_up, bots=tuple(kept)))

    def _put_aside(self, ladder: Path, why: str) -> None:
        self._held.close()
        self._open_runs.clear()
        self._tried = None, set()
        self._progress.say(f"{why}. The old ladder is now in {folder.move_aside(ladder)}.")

    def _play(self, config: Config, run: Path, update: bool) -> None:
        self._turn_began = 0.0
        self._keep_open(run)
        # Starting every opponent once more would take longer than a short turn's games.
        if (run, config.execution) != self._tried[0] or time.monotonic() > self._trusted_until:
            self._tried = (run, config.execution), set()
            self._trusted_until = time.monotonic() + _TRUSTED_S
        course = RunRequest(
            config,
            TournamentKind(config.games_per_bot),
            run,
            RecoveryHints(start_anew(run) if update else "set the final aside"),
            skip_broken=True,
            cluster=self._premises.cluster,
            update=update,
            order=self._pace.jobs,
            after_games=self._after_games,
            expelled=self._expelled,
            tried=self._tried[1],
            builds=self._premises.builds,
        )
        self._unpublished = run
        runner.play(course, self._progress)
        self._unpublished = None
        self._keep_open(run)

    def _play_final(self, config: Config, ladder: Path, final: FinalOrder) -> None:
        """Of the config's own bots, only the baselines play, and they take nobody's place."""
        assert config.line_up
        plan = stored_plan(ladder)
        entrants = frozenset(n for n in _entrants_of(plan) if name_key(n) not in self._expelled)
        if not (plan and entrants):
            raise InputError("No entrant's bot is on the ladder. Set the final aside.")
        baselines = tuple(bot for bot in config.line_up.bots if bot.baseline)
        cut = FinalConfig(ladder, min(final.top or len(entrants), len(entrants)), entrants)
        line_up = LineUp(baselines, config.line_up.field, final=cut, withdrawn=plan.withdrawn)
        name, games = f"{config.name}: the final", final.games or config.games_per_bot
        config = replace(config, name=name, line_up=line_up, games_per_bot=games)
        run = self._desk.run(final)
        self._play(finals.seated(config, run, False, self._progress), run, update=False)
        with self._desk.changing():
            if self._desk.final() == final:
                self._final = structs.replace(final, state="played")
                self._desk.put(self._final)
                self._desk.record("", "the final is over")

    def _due_final(self) -> FinalOrder | None:
        return None if self._desk.uploads(*UNCHECKED) else self._desk.final()

    def _after_games(self, plan: Plan, games: list[FinishedGame]) -> None:
        if self._pace.note_games(plan, games) or self._should_yield():
            raise Overtaken

    def _should_yield(self) -> bool:
        now = time.monotonic()
        self._turn_began = self._turn_began or now
        if now - self._turn_began < _SHORTEST_TURN_S or now - self._looked < _LOOK_S:
            return False
        self._looked = now
        rush = now - self._turn_began < _SHORTEST_IN_A_RUSH_S and self._desk.uploads("waiting")
        return self.has_news() and not rush

    def _keep_open(self, run: Path) -> None:
        """A run that no writer has open must wait for all its readers before it can go on."""
        if run not in self._open_runs and is_run(run):
            self._held.enter_context(RunStore(run, write=True))
            self._open_runs.add(run)

    def _has_settled(self) -> bool:
        if (survey := self._survey()) != self._surveyed:
            self._surveyed, self._changed_at = survey, time.monotonic()
        return time.monotonic() - self._changed_at >= _SETTLING_S

    def _survey(self) -> _Survey:
        base, found = self._premises.folder, []
        for path in (base / CONFIG, *sorted((base / ENTRIES).glob("[!.]*"))):
            with suppress(FileNotFoundError):
                status = os.stat(path)
                found.append((path.name, status.st_mtime_ns, status.st_size))
        return found


def _entrants_of(plan: Plan | None) -> frozenset[str]:
    bots = [plan.bots[place] for place in plan.active] if plan else []
    return frozenset(
        bot.name for bot in bots if entry_store.was_handed_in(bot) and not bot.baseline
    )


def _is_obsolete(plan: Plan, config: Config) -> bool:
    """Tell whether the ladder has other rules or limits than the config, and no entrant's game."""
    changed = conditions.changed(config, plan)
    return bool(changed) and not any(map(entry_store.was_handed_in, plan.bots))


def _set_audience(desk: CompetitionDatabase, run: Path, audience: Audience) -> None:
    """Apply the config's `report` to a run and its files. After the final no update does that."""
    plan, topic = stored_plan(run), rewriting_topic(run)
    if not plan or (plan.report == audience and not desk.memo(topic)):
        return
    with folder.claimed(run, fresh=False):
        desk.keep_memo(topic, audience)
        with RunStore(run, write=True) as store:
            store.replace_plan(pseudonyms.drawn(structs.replace(store.plan, report=audience)))
        publish.write_all(run, use_cache=True)
        desk.keep_memo(topic, "")
