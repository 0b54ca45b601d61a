"""The one runner: claim the folder, admit the bots, play what is not yet stored, write it up.

Who sits where is the format's business, and when to stop is the stopping rule's.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from arena import guards
from arena.config.settings import LineUp
from arena.entries.entry import Entry
from arena.errors import InputError
from arena.formats import schedule
from arena.host import admission, equipment, privacy
from arena.host.os import claim_descriptors
from arena.host.workspace import Workspace
from arena.progress import Progress
from arena.report import publish
from arena.runs import copies, planning, resuming
from arena.runs.course import Course
from arena.stats.analysis import Analysis
from arena.store import folder
from arena.store.database import Store, create, is_run
from arena.store.plan import Contestant, Delivery, Plan, Protection, Skipped
from arena.text import count
from arena.workers.pool import Pool, setup_for
from arena.workers.queue import JobQueue

if TYPE_CHECKING:
    from arena.workers.dask.cluster import Cluster

_Executors = Callable[[Store, Workspace, list[str]], "Pool | Cluster"]


def play(course: Course, progress: Progress) -> Analysis:
    """Begins or resumes a run, and plays it to its end."""
    claim_descriptors()
    warn_of_config(course, progress)
    out = course.folder
    with _executors(course, progress) as executor, folder.claimed(out, course.fresh) as aside:
        plan, workspace, failing = (_resume if is_run(out) else _begin)(course, progress)
        if aside:
            progress.say(f"The old run is now in {aside}.")
        for each in plan.skipped:
            progress.warn(f"{each.name} is left out: {each.full_reason}")
        warn_of_plan(course, plan, progress)
        with Store(out, write=True) as store:
            store.replace_plan(plan)
            if workspace:
                playing = _playing(store, executor(store, workspace, failing), progress)
                with closing(playing):
                    blocks = course.stopping.follow(store, playing, progress)
                # Workers run ahead by chance. Dropping those games makes the run repeatable.
                store.replace_plan(replace(store.plan, blocks=blocks))
        progress.say("Writing the results.")
        return publish.write_all(out)


def preview(course: Course) -> tuple[Plan, int]:
    """The plan, and how many of its games are stored. Runs no bot and writes nothing."""
    if is_run(course.folder) and not course.fresh:
        with Store(course.folder) as store:
            plan = resuming.plan_for(course, store)
            return plan, min(store.counts().games, plan.games)
    private = privacy.private_paths(course.config.venue, course.folder)
    read = partial(admission.examine, private=private, taken=set())
    return planning.make(course, _line_up(course), lambda entries: [*map(read, entries)]), 0


def warn_of_config(course: Course, progress: Progress) -> None:
    venue, line_up = course.config.venue, course.config.line_up
    for warning in (
        *venue.warnings,
        *((*line_up.passed_over, *line_up.renamed) if line_up else ()),
    ):
        progress.warn(warning)


def warn_of_plan(course: Course, plan: Plan, progress: Progress) -> None:
    course.stopping.announce(plan, progress)
    for caution in planning.cautions(plan):
        progress.warn(caution)


def _begin(course: Course, progress: Progress) -> tuple[Plan, Workspace | None, list[str]]:
    line_up, out = _line_up(course), course.folder
    # A run that would be too long is refused before anything is built.
    course.stopping.blocks(course.config.format, max(4, len(line_up.bots)))
    workspace = _workspace(course, planning.sources(course), progress)

    def admit(entries: Sequence[Entry]) -> list[Contestant | Skipped]:
        copied = admission.admit(workspace, entries)
        bots = [each for each in copied if isinstance(each, Contestant)]
        failed = workspace.weed_out(bots)
        for bot in bots:
            if bot.remarks:
                progress.say(f"{bot.name}: {' '.join(bot.remarks)}")
            if bot.unmet and bot.name not in failed:
                progress.warn(f"{bot.name}: {' '.join(bot.unmet)}")
        return [failed.get(each.name, each) for each in copied]

    progress.say(f"Copying, building and starting {count(len(line_up.everyone), 'bot')}.")
    plan = planning.make(course, line_up, admit)
    protection = workspace.equipment.protection
    plan = replace(plan, gaps=protection.gaps).played_under(protection)
    create(out, plan, (copies.files_of(out, bot) for bot in plan.bots))
    return plan, workspace, []


def _resume(course: Course, progress: Progress) -> tuple[Plan, Workspace | None, list[str]]:
    """With no workspace if nothing is left to play, and with the bots that no longer start."""
    (plan, played), out = preview(course), course.folder
    resuming.require_readable(out)
    if played == plan.games:
        again = course.ways_out.restart
        progress.say(f"All {played:,} games in {out} are played. If you want new ones: {again}.")
        return plan, None, []
    progress.say(f"Resuming {out}: {played:,} of {plan.games:,} games are played.")
    sources = planning.sources(course).union(plan.sources)
    workspace = _workspace(course, sources, progress)
    broken = workspace.try_out(plan.bots)
    planning.refuse_broken(broken, plan.bots, course)
    for each in broken:
        progress.warn(
            f"{each.name} is already in the run, and forfeits if this goes on: {each.full_reason}"
        )
    plan = plan.played_under(workspace.equipment.protection)
    return plan, workspace, [each.name for each in broken]


def _workspace(course: Course, sources: set[str], progress: Progress) -> Workspace:
    out, plays_here = course.folder, course.cluster is None
    workspace = Workspace.at(course.config.venue, out, out, sources, progress, plays_here)
    progress.say(guards.summary(str(workspace.equipment.sandbox), workspace.equipment.gaps))
    return workspace


def _line_up(course: Course) -> LineUp:
    if course.config.line_up is None:
        raise InputError(f"{course.folder} no longer holds the run. Give the same command again.")
    return course.config.line_up


def _playing(
    store: Store, executor: "Pool | Cluster", progress: Progress
) -> Generator[list[Delivery], None, None]:
    """Plays the games that the store lacks, and yields them once they are stored."""
    plan, (played, forfeits, _) = store.plan, store.counts()
    progress.games(played, plan.games, forfeits)
    with executor:
        for games in JobQueue(schedule.jobs(plan, store.stored())).play(executor):
            new = store.add(games)
            played += len(new)
            forfeits += sum(game.forfeits for game in new)
            progress.games(played, plan.games, forfeits)
            yield new
        store.add_to_logs(executor.close())


@contextmanager
def _executors(course: Course, progress: Progress) -> Iterator[_Executors]:
    """Connects at once, so that a wrong address is refused before anything is written."""
    if course.cluster is None:
        yield lambda store, space, _: Pool(setup_for(store.plan, space), space.workers)
        return
    try:
        from arena.workers.dask import cluster, enlisting, link
    except ImportError:
        raise InputError(
            "--cluster needs Dask. Install arena with its extra: pip install '.[cluster]'"
        ) from None

    def on_cluster(store: Store, workspace: Workspace, failing: list[str]) -> "Cluster":
        def enlisted(address: str, protection: Protection) -> None:
            where = f"on the worker {address}, "
            if protection.unsandboxed:
                protection = replace(protection, unsandboxed=where + protection.unsandboxed)
                progress.warn(equipment.no_sandbox(protection.unsandboxed))
            elif lack := guards.missing(protection.gaps):
                progress.warn(f"On the worker {address}: {lack}")
            store.replace_plan(store.plan.played_under(protection))

        kit = enlisting.kit_for(store.plan, course.config.venue, store.folder, failing)
        return cluster.Cluster(client, kit, progress, enlisted)

    with link.connected(course.cluster) as client:
        yield on_cluster
