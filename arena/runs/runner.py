"""The one runner: claim the folder, admit the bots, play what is not yet stored, write it up.

The format decides who sits where, and the run's kind decides what is played and when to stop.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from arena.common import guards
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import count, listing
from arena.config.settings import LineUp
from arena.entries.entry import Entry
from arena.host import admission, private_files, runtime
from arena.host.os import raise_fd_limit
from arena.host.workspace import Workspace
from arena.report import verdict
from arena.runs import bot_copies, planning, publish, resuming
from arena.runs.results import Run
from arena.runs.run_request import RunRequest
from arena.scheduling import schedule
from arena.store import folder
from arena.store.database import RunStore, create, is_run
from arena.store.games import FinishedGame
from arena.store.plan import BotVersion, Plan, SandboxStatus, SkippedEntry
from arena.workers.pool import Pool, build_setup
from arena.workers.queue import JobQueue

if TYPE_CHECKING:
    from arena.workers.dask.cluster import Cluster

_Executors = Callable[[RunStore, Workspace, list[str]], "Pool | Cluster"]


def play(course: RunRequest, progress: Progress) -> Run:
    """Begins or resumes a run, and plays it to its end."""
    raise_fd_limit()
    warn_of_config(course, progress)
    out = course.folder
    with _executors(course, progress) as executor, folder.claimed(out, course.fresh) as aside:
        plan, workspace, failing = (_resume if is_run(out) else _begin)(course, progress)
        if aside:
            progress.say(f"The old run is now in {aside}.")
            _warn_of_known_shuffles(aside, plan, progress)
        for each in plan.skipped:
            progress.warn(f"{each.name} is left out: {each.full_reason}")
        for each in plan.rejected:
            progress.warn(f"{verdict.rejection(plan, each)}: {each.full_reason}")
        course.kind.warn_about_plan(plan, progress)
        with RunStore(out, write=True) as store:
            entering = plan.bots[len(store.plan.bots) :]
            store.replace_plan(plan, [bot_copies.files_of(out, bot) for bot in entering])
            if workspace and course.update:
                workspace.keep_only(plan.bots, [plan.bots[bot] for bot in plan.playing])
            if workspace:
                _play_stages(course, store, partial(executor, store, workspace, failing), progress)
        progress.say("Writing the results.")
        return publish.write_all(out, use_cache=True)


def preview(course: RunRequest, progress: Progress) -> tuple[Plan, int]:
    """The plan, and how many of its games are stored. Runs no bot and writes nothing."""
    private = private_files.private_paths(course.config.execution, course.folder)

    def read(entries: Sequence[Entry]) -> list[BotVersion | SkippedEntry]:
        return [admission.inspect_entry(entry, private, set()) for entry in entries]

    if is_run(course.folder) and not course.fresh:
        with RunStore(course.folder) as store:
            plan = resuming.plan_for(course, store, read, progress)
            return plan, min(store.counts().games, plan.games)
    return planning.make(course, _line_up(course), read), 0


def warn_of_config(course: RunRequest, progress: Progress) -> None:
    execution, line_up = course.config.execution, course.config.line_up
    for warning in (
        *execution.warnings,
        *((*line_up.passed_over, *line_up.renamed) if line_up else ()),
    ):
        progress.warn(warning)


def _warn_of_known_shuffles(earlier: Path, plan: Plan, progress: Progress) -> None:
    with suppress(InputError), RunStore(earlier) as store:
        known = {bot.hash for bot in store.plan.bots}
        new = [bot.name for bot in plan.bots if not (bot.builtin or bot.hash in known)]
        if new and any(stage.seed == plan.stages[0].seed for stage in store.plan.stages):
            progress.warn(
                f"The old run had this seed, and its page and feedback show the hands, so "
                f"{listing(new)} could know them. For a real competition, leave `seed` out."
            )


def _begin(course: RunRequest, progress: Progress) -> tuple[Plan, Workspace | None, list[str]]:
    line_up, out = _line_up(course), course.folder
    # A run that would be too long is refused before anything is built.
    course.kind.count_blocks(course.config.format, max(4, len(line_up.bots)))
    workspace = _workspace(course, planning.sources(course), progress)
    progress.say(f"Copying, building and starting {count(len(line_up.everyone), 'bot')}.")
    plan = planning.make(course, line_up, partial(_admit, workspace, progress))
    protection = workspace.runtime.protection
    plan = replace(plan, gaps=protection.gaps).played_under(protection)
    create(out, plan, (bot_copies.files_of(out, bot) for bot in plan.bots))
    return plan, workspace, []


def _resume(course: RunRequest, progress: Progress) -> tuple[Plan, Workspace | None, list[str]]:
    """With no workspace if nothing is left to play, and with the bots that no longer start."""
    out = course.folder
    with RunStore(out) as store:
        before, stored = store.plan, store.stored()

        @cache
        def workspace() -> Workspace:
            ready = _workspace(course, planning.sources(course).union(before.sources), progress)
            if course.update:
                ready.keep_only(before.bots, [before.bots[bot] for bot in before.playing])
            return ready

        def admit(entries: Sequence[Entry]) -> list[BotVersion | SkippedEntry]:
            return _admit(workspace(), progress, entries) if entries else []

        resuming.require_readable(store)
        plan = resuming.plan_for(course, store, admit, progress)
    played = plan.games - schedule.games_left(plan, stored)
    if played == plan.games:
        again = course.hints.restart
        advice = "" if course.update else f" If you want new ones: {again}."
        progress.say(f"All {played:,} games in {out} are played.{advice}")
        return plan, None, []
    doing = "Updating" if len(plan.stages) > len(before.stages) else "Resuming"
    most = "at most " if course.kind.stops_early else ""
    progress.say(f"{doing} {out}: {played:,} of {most}{plan.games:,} games are played.")
    waiting = [plan.bots[n] for n in schedule.yet_to_play(plan, stored) if n < len(before.bots)]
    doubtful = [
        b for b in waiting if not (b.folder in course.tried and workspace().is_installed(b))
    ]
    broken = workspace().install_and_test(doubtful)
    failing = [each.name for each in broken]
    course.tried.update(bot.folder for bot in doubtful if bot.name not in failing)
    planning.refuse_broken(broken, [plan.bots[bot] for bot in plan.playing], course)
    for each in broken:
        progress.warn(
            f"{each.name} is already in the run, and forfeits if this goes on: {each.full_reason}"
        )
    plan = plan.played_under(workspace().runtime.protection)
    return plan, workspace(), failing


def _admit(
    workspace: Workspace, progress: Progress, entries: Sequence[Entry]
) -> list[BotVersion | SkippedEntry]:
    copied = admission.admit(workspace, entries)
    bots = [each for each in copied if isinstance(each, BotVersion)]
    failed = workspace.remove_broken(bots)
    shown = {each.name: planning.own_name(each) for each in entries}
    for bot in bots:
        if bot.remarks:
            progress.say(f"{shown[bot.name]}: {' '.join(bot.remarks)}")
        if bot.unmet and bot.name not in failed:
            progress.warn(f"{shown[bot.name]}: {' '.join(bot.unmet)}")
    return [failed.get(each.name, each) for each in copied]


def _workspace(course: RunRequest, sources: set[str], progress: Progress) -> Workspace:
    out, plays_here = course.folder, course.cluster is None
    workspace = Workspace.create(course.config.execution, out, out, sources, progress, plays_here)
    workspace.builds = course.builds
    progress.say(guards.summarize(str(workspace.runtime.sandbox), workspace.runtime.gaps))
    return workspace


def _line_up(course: RunRequest) -> LineUp:
    if course.config.line_up is None:
        raise InputError(f"{course.folder} no longer holds the run. Give the same command again.")
    return course.config.line_up


def _play_stages(
    course: RunRequest,
    store: RunStore,
    executor: Callable[[], "Pool | Cluster"],
    progress: Progress,
) -> None:
    """Play until the kind has had enough. The workers are started again for each new stage."""
    started = 0
    while started < len(store.plan.stages):
        started = len(store.plan.stages)
        with closing(_playing(course, store, executor(), progress)) as batches:
            for stages in course.kind.plan_stages(store.plan, store, batches, progress):
                store.replace_plan(replace(store.plan, stages=stages))


def _playing(
    course: RunRequest, store: RunStore, executor: "Pool | Cluster", progress: Progress
) -> Generator[list[FinishedGame], None, None]:
    """Play the games that the store lacks, and yield them once they are stored.

    The caller may replace the stored plan meanwhile. Play follows it, unless it has a new stage.
    """
    plan, (played, forfeits, _) = store.plan, store.counts()
    progress.games(played, plan.games, forfeits)
    queue = JobQueue(course.order(plan, store.stored()))
    with executor:
        for games in queue.play(executor):
            new = store.add(games)
            played += len(new)
            forfeits += sum(game.forfeits for game in new)
            progress.games(played, plan.games, forfeits)
            if course.after_games:
                course.after_games(plan, new)
            yield new
            if len(store.plan.stages) > len(plan.stages):
                return
            if store.plan.stages != plan.stages:
                plan, (played, forfeits, _) = store.plan, store.counts()
                queue.reorder(course.order(plan, store.stored()))
        store.add_to_logs(executor.close())


def _yet_to_play(store: RunStore) -> list[int]:
    return schedule.yet_to_play(store.plan, store.stored())


@contextmanager
def _executors(course: RunRequest, progress: Progress) -> Iterator[_Executors]:
    """Connects at once, so that a wrong address is refused before anything is written."""
    if course.cluster is None:
        yield lambda store, space, _: Pool(
            build_setup(store.plan, _yet_to_play(store), space), space.workers
        )
        return
    connection = _connected(course.cluster)
    from arena.workers.dask import cluster, worker_setup

    def on_cluster(store: RunStore, workspace: Workspace, failing: list[str]) -> "Cluster":
        def enlisted(address: str, protection: SandboxStatus) -> None:
            where = f"on the worker {address}, "
            if protection.unsandboxed:
                protection = replace(protection, unsandboxed=where + protection.unsandboxed)
                progress.warn(runtime.no_sandbox_warning(protection.unsandboxed))
            elif lack := guards.describe_missing(protection.gaps):
                progress.warn(f"On the worker {address}: {lack}")
            store.replace_plan(store.plan.played_under(protection))

        execution, bots = course.config.execution, _yet_to_play(store)
        kit = worker_setup.build_payload(store.plan, bots, execution, store.folder, failing)
        return cluster.Cluster(client, kit, progress, enlisted)

    with connection as client:
        yield on_cluster


def try_cluster(address: str) -> None:
    """Raises if no run could play there."""
    with _connected(address):
        pass


def _connected(address: str) -> AbstractContextManager[Any]:
    try:
        from arena.workers.dask import connection
    except ImportError:
        raise InputError(
            "--cluster needs Dask. Install arena with its extra: pip install '.[cluster]'"
        ) from None
    return connection.connect(address)
