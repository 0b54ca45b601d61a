"""Before any game: each entry is copied, hashed, built once and started once."""

import shutil
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from arena.config import manifests
from arena.config.lineup import Entry
from arena.entries import contents
from arena.entries.contents import BrokenEntry
from arena.faults import Forfeit
from arena.hearts.rules import Rules
from arena.host import build
from arena.host.launch import Launcher, Program
from arena.host.os import own_core
from arena.host.player import ProcessPlayer
from arena.host.process import Nursery
from arena.limits import Limits
from arena.store.folder import BOTS, WORK
from arena.store.plan import Contestant, Skipped

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")
Patrol = Callable[[], None]


def examine(
    candidate: Entry, private: Collection[Path], name: str = "", run: Path | None = None
) -> Contestant | Skipped:
    """Reads an entry. Given a run's folder, it also copies the entry there under `name`."""
    digest = ""
    try:
        with contents.listing(candidate.source, private) as members:
            if run:
                contents.write(members, run / BOTS / name)
            # What counts is the copy, whatever happens to the source meanwhile.
            held = contents.everything_in(run / BOTS / name) if run else members
            digest = contents.digest(held)
            manifest = candidate.manifest or manifests.read_manifest(candidate.source, held)
        if problem := manifests.name_problem(candidate.name):
            raise BrokenEntry(problem)
    except BrokenEntry as error:
        return Skipped(candidate.name, digest, str(error))
    return Contestant(
        candidate.name, name, digest, manifest.run, manifest.build, candidate.options,
        manifest.author, candidate.builtin, candidate.ranked,
    )  # fmt: skip


def program_of(bot: Contestant, run: Path) -> Program:
    return Program(str(run.resolve() / WORK / BOTS / bot.folder), bot.run, bot.options)


def install(
    bot: Contestant, run: Path, limits: Limits, launcher: Launcher, nursery: Nursery, patrol: Patrol
) -> None:
    """Makes the working copy, which a build and a bot with no sandbox may change."""
    folder = Path(program_of(bot, run).folder)
    built = run / WORK / "built" / bot.folder
    if not (built.exists() and folder.exists()):
        built.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        contents.write(contents.everything_in(run / BOTS / bot.folder), folder)
        if bot.build:
            build.build(folder, bot.build, limits, launcher, nursery, patrol)
            built.parent.mkdir(exist_ok=True)
            built.touch()
    build.check_command(folder, bot.run, launcher)


def try_out(
    bots: Sequence[Contestant],
    run: Path,
    rules: Rules,
    limits: Limits,
    launcher: Launcher,
    workers: int,
) -> list[Skipped]:
    """Builds and greets all bots, and returns those that fail."""

    def one(bot: Contestant, nursery: Nursery, patrol: Patrol) -> Skipped | None:
        player = ProcessPlayer(program_of(bot, run), rules, limits, launcher, nursery, patrol)
        try:
            install(bot, run, limits, launcher, nursery, patrol)
            player.greet()
        except (BrokenEntry, Forfeit) as error:
            return Skipped(bot.name, bot.hash, error.message, error.output)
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
        with own_core(), Nursery() as nursery:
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
