"""Before any game: each entry is copied, hashed, built once and started once."""

import shutil
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import psutil

from arena.hearts.player import Forfeit
from arena.hearts.rules import Rules
from arena.host import build, entry, files, machine, system
from arena.host.files import BrokenEntry
from arena.host.launch import Launcher, Program
from arena.host.player import ProcessPlayer
from arena.host.process import Nursery
from arena.limits import Limits
from arena.plan import Bot, Plan, Skipped
from arena.tournament.entries import Entry
from arena.tournament.folder import BOTS, WORK
from arena.tournament.roster import Setup

# Processes that wait for their next game may hold this share of the memory that is free.
_IDLE_MEMORY_SHARE = 0.3
_MOST_IDLE_PROCESSES = 512

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")
Patrol = Callable[[], None]


def examine(
    candidate: Entry, private: Collection[Path], name: str = "", run: Path | None = None
) -> Bot | Skipped:
    """Reads an entry. Given a run's folder, it also copies the entry there under `name`."""
    digest = ""
    try:
        with files.listing(candidate.source, private) as members:
            if run:
                files.write(members, run / BOTS / name)
            # What counts is the copy, whatever happens to the source meanwhile.
            held = files.everything_in(run / BOTS / name) if run else members
            digest = files.digest(held)
            manifest = candidate.manifest or entry.read_manifest(candidate.source, held)
        if problem := entry.name_problem(candidate.name):
            raise BrokenEntry(problem)
    except BrokenEntry as error:
        return Skipped(candidate.name, digest, str(error))
    return Bot(
        candidate.name, name, digest, manifest.run, manifest.build, candidate.options,
        manifest.author, candidate.builtin, candidate.ranked,
    )  # fmt: skip


def program_of(bot: Bot, run: Path) -> Program:
    return Program(str(run.resolve() / WORK / BOTS / bot.folder), bot.run, bot.options)


def setup_for(plan: Plan, run: Path, launcher: Launcher, workers: int) -> Setup:
    return Setup(
        plan.seed,
        plan.rules,
        plan.limits,
        launcher,
        tuple(program_of(bot, run) for bot in plan.bots),
        idle_bytes=int(psutil.virtual_memory().available * _IDLE_MEMORY_SHARE / workers),
        idle_processes=min(_MOST_IDLE_PROCESSES, (machine.claim_descriptors() - 64) // 3),
    )


def install(
    bot: Bot, run: Path, limits: Limits, launcher: Launcher, nursery: Nursery, patrol: Patrol
) -> None:
    """Makes the working copy, which a build and a bot with no sandbox may change."""
    folder = Path(program_of(bot, run).folder)
    built = run / WORK / "built" / bot.folder
    if not (built.exists() and folder.exists()):
        built.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        files.write(files.everything_in(run / BOTS / bot.folder), folder)
        if bot.build:
            build.build(folder, bot.build, limits, launcher, nursery, patrol)
            built.parent.mkdir(exist_ok=True)
            built.touch()
    build.check_command(folder, bot.run, launcher)


def try_out(
    bots: Sequence[Bot], run: Path, rules: Rules, limits: Limits, launcher: Launcher, workers: int
) -> list[Skipped]:
    """Builds and greets all bots, and returns those that fail."""

    def one(bot: Bot, nursery: Nursery, patrol: Patrol) -> Skipped | None:
        player = ProcessPlayer(program_of(bot, run), rules, limits, launcher, nursery, patrol)
        try:
            install(bot, run, limits, launcher, nursery, patrol)
            player.greet()
        except (BrokenEntry, Forfeit) as error:
            return Skipped(bot.name, bot.hash, str(error))
        finally:
            player.kill()
        return None

    return [failure for failure in in_parallel(one, bots, workers) if failure]


def in_parallel(
    task: Callable[[_Item, Nursery, Patrol], _Outcome], items: Sequence[_Item], workers: int
) -> list[_Outcome]:
    """Runs tasks that start bots, each on a core. Their `patrol` ends them after a Ctrl-C."""
    stopping = threading.Event()
    waiting = list(enumerate(items))[::-1]
    outcomes: dict[int, _Outcome] = {}

    def patrol() -> None:
        if stopping.is_set():
            raise CancelledError

    def work() -> None:
        with system.own_core(), Nursery() as nursery:
            while not stopping.is_set():
                try:
                    index, item = waiting.pop()
                except IndexError:
                    return
                outcomes[index] = task(item, nursery, patrol)

    with ThreadPoolExecutor(workers) as threads:
        try:
            for future in [threads.submit(work) for _ in items[:workers]]:
                future.result()
        finally:
            stopping.set()
    return [outcomes[index] for index in range(len(items))]
