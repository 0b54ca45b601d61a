"""Play a run: claim its folder, admit the bots, play the missing games, and write the results.

The format decides who sits where, and the run's kind decides what is played and when to stop.
"""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from arena.common import disk, guards
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, join_words
from arena.config.settings import LineUp
from arena.entries.entry import Entry
from arena.host import entry_installation, private_files
from arena.host.os import raise_fd_limit
from arena.host.workspace import Workspace
from arena.runs import bot_copies, executors, output_files, planning, resuming
from arena.runs.results import Run
from arena.runs.run_request import RunRequest
from arena.scheduling import schedule
from arena.store import run_folder
from arena.store.games import FinishedGame
from arena.store.plan import BotVersion, Plan, SkippedEntry
from arena.store.run_database import RunStore, create, is_run
from arena.workers.job_queue import JobQueue


def play(request: RunRequest, progress: Progress) -> Run:
    """Begin or resume a run, and play it to its end."""
    raise_fd_limit()
    warn_about_config(request, progress)
    out, runner = request.folder, _Runner(request, progress)
    factory = executors.open_factory(request, progress)
    with factory as make_executor, run_folder.claim(out, request.fresh) as aside:
        if request.private:
            disk.make_private(out)
        plan, unfinished = runner.resume() if is_run(out) else (runner.begin(), True)
        if aside:
            progress.say(f"The old run is now in {aside}.")
            _warn_of_known_shuffles(aside, plan, progress)
        for warning in request.kind.describe_absent(plan):
            progress.warn(warning)
        request.kind.warn_about_plan(plan, progress)
        with RunStore(out, write=True) as store:
            entering = plan.bots[len(store.plan.bots) :]
            store.replace_plan(plan, [bot_copies.list_files(out, bot) for bot in entering])
            if unfinished and request.update:
                runner.workspace.keep_only(plan.bots, [plan.bots[bot] for bot in plan.playing])
            if unfinished:
                runner.play_stages(store, make_executor)
        progress.say("Writing the results.")
        return output_files.write_all(out, use_cache=True)


def preview(request: RunRequest, progress: Progress) -> tuple[Plan, int]:
    """Return the plan and how many of its games are stored. Run no bot and write nothing."""
    private = private_files.private_paths(request.config.execution, request.folder)

    def read(entries: Sequence[Entry]) -> list[BotVersion | SkippedEntry]:
        return [entry_installation.inspect_entry(entry, private, set()) for entry in entries]

    if is_run(request.folder) and not request.fresh:
        with RunStore(request.folder) as store:
            plan = resuming.continue_plan(request, store, read, progress)
            return plan, min(store.counts().games, plan.games)
    return planning.build_plan(request, _require_line_up(request), read), 0


def warn_about_config(request: RunRequest, progress: Progress) -> None:
    execution, line_up = request.config.execution, request.config.line_up
    about_bots = (*line_up.passed_over, *line_up.renamed) if line_up else ()
    for warning in (*execution.warnings, *about_bots):
        progress.warn(warning)


def _warn_of_known_shuffles(earlier: Path, plan: Plan, progress: Progress) -> None:
    with suppress(InputError), RunStore(earlier) as store:
        known = {bot.hash for bot in store.plan.bots}
        new = [bot.name for bot in plan.bots if not (bot.builtin or bot.hash in known)]
        if new and any(stage.seed == plan.stages[0].seed for stage in store.plan.stages):
            progress.warn(
                f"The old run had this seed, and its page and feedback show the hands, so "
                f"{join_words(new)} could know them. For a real competition, leave `seed` out."
            )


def _require_line_up(request: RunRequest) -> LineUp:
    if request.config.line_up is None:
        raise InputError(f"{request.folder} no longer holds the run. Give the same command again.")
    return request.config.line_up


class _Runner:
    """The steps of `play` that need a workspace, in which the bots are installed."""

    def __init__(self, request: RunRequest, progress: Progress) -> None:
        self._request, self._progress = request, progress
        self._resumed: Plan | None = None
        self._failing: list[str] = []
        """The names of the bots that are in the run, but no longer start."""

    @cached_property
    def workspace(self) -> Workspace:
        """The workspace, which is created on first use, since a finished run needs none."""
        request, progress, before = self._request, self._progress, self._resumed
        out, plays_here = request.folder, request.cluster is None
        sources = planning.source_paths(request).union(before.sources if before else ())
        workspace = Workspace.create(
            request.config.execution, out, out, sources, progress, plays_here
        )
        progress.say(guards.summarize(str(workspace.runtime.sandbox), workspace.runtime.gaps))
        if before and request.update:
            workspace.keep_only(before.bots, [before.bots[bot] for bot in before.playing])
        return workspace

    def begin(self) -> Plan:
        """Admit the bots, and store the new run's plan."""
        request, line_up = self._request, _require_line_up(self._request)
        # Count the blocks now, to reject a run that is too long before anything is built.
        request.kind.count_blocks(request.config.format, max(4, len(line_up.bots)))
        runtime = self.workspace.runtime
        self._progress.say(f"Copying, building and starting {count(len(line_up.everyone), 'bot')}.")
        plan = planning.build_plan(request, line_up, self._admit)
        status = runtime.sandbox_status
        plan = replace(plan, gaps=status.gaps).with_sandbox_status(status)
        create(request.folder, plan, (bot_copies.list_files(request.folder, b) for b in plan.bots))
        return plan

    def resume(self) -> tuple[Plan, bool]:
        """Return the plan to continue with, and whether any of its games is left to play."""
        request, progress, out = self._request, self._progress, self._request.folder
        with RunStore(out) as store:
            self._resumed = before = store.plan
            stored = store.stored_mask()
            # Decode the last stage's games, to fail early if damaged or from a later release.
            deque(store.games(before.stages[-1].games), maxlen=0)
            plan = resuming.continue_plan(request, store, self._admit, progress)
        played = plan.games - schedule.games_left(plan, stored)
        if played == plan.games:
            advice = "" if request.update else f" If you want new ones: {request.hints.restart}."
            progress.say(f"All {played:,} games in {out} are played.{advice}")
            return plan, False
        verb = "Updating" if len(plan.stages) > len(before.stages) else "Resuming"
        at_most = "at most " if request.kind.stops_early else ""
        progress.say(f"{verb} {out}: {played:,} of {at_most}{plan.games:,} games are played.")
        needed = schedule.bots_still_needed(plan, stored)
        self._install(plan, [plan.bots[n] for n in needed if n < len(before.bots)])
        return plan.with_sandbox_status(self.workspace.runtime.sandbox_status), True

    def _install(self, plan: Plan, bots: list[BotVersion]) -> None:
        """Install and test bots that are already in the run, and note those that fail."""
        workspace, known = self.workspace, self._request.known_to_start
        untested = [b for b in bots if not (b.folder in known and workspace.is_installed(b))]
        broken = workspace.install_and_test(untested)
        failing = [each.name for each in broken]
        known.update(bot.folder for bot in untested if bot.name not in failing)
        planning.refuse_broken(broken, [plan.bots[bot] for bot in plan.playing], self._request)
        for bot in broken:
            self._progress.warn(
                f"{bot.name} is already in the run, and forfeits if this goes on: {bot.full_reason}"
            )
        self._failing += failing

    def _admit(self, entries: Sequence[Entry]) -> list[BotVersion | SkippedEntry]:
        if not entries:
            return []
        copied = entry_installation.admit(self.workspace, entries)
        bots = [each for each in copied if isinstance(each, BotVersion)]
        failed = self.workspace.remove_broken(bots)
        shown = {each.name: planning.display_name(each) for each in entries}
        for bot in bots:
            if bot.remarks:
                self._progress.say(f"{shown[bot.name]}: {' '.join(bot.remarks)}")
            if bot.unmet and bot.name not in failed:
                self._progress.warn(f"{shown[bot.name]}: {' '.join(bot.unmet)}")
        return [failed.get(each.name, each) for each in copied]

    def play_stages(self, store: RunStore, make_executor: executors.Factory) -> None:
        """Play until the kind plans no more games. Each new stage starts the workers again."""
        request, progress = self._request, self._progress

        def play_games(bots: list[int]) -> Generator[list[FinishedGame], None, None]:
            """Yield the missing games as they are stored, until the plan has a new stage."""
            plan, (played, forfeits, _) = store.plan, store.counts()
            progress.games(played, plan.games, forfeits)
            queue = JobQueue(request.order(plan, store.stored_mask()))
            executor = make_executor(store, self.workspace, bots, self._failing)
            with executor:
                for games in queue.play(executor):
                    new = store.add(games)
                    played += len(new)
                    forfeits += sum(game.forfeits for game in new)
                    progress.games(played, plan.games, forfeits)
                    if request.after_games:
                        request.after_games(plan, new)
                    yield new
                    if len(store.plan.stages) > len(plan.stages):
                        return
                    if store.plan.stages != plan.stages:
                        plan, (played, forfeits, _) = store.plan, store.counts()
                        queue.reorder(request.order(plan, store.stored_mask()))
                store.add_to_logs(executor.close())

        started, ready = 0, set[int]()
        while started < len(store.plan.stages):
            bots = schedule.bots_still_needed(store.plan, store.stored_mask())
            if started:
                # Install any missing bots: resuming installed only those that had games left.
                self._install(store.plan, [store.plan.bots[n] for n in bots if n not in ready])
            started, ready = len(store.plan.stages), ready.union(bots)
            with closing(play_games(bots)) as batches:
                for stages in request.kind.plan_stages(store.plan, store, batches, progress):
                    store.replace_plan(replace(store.plan, stages=stages))
