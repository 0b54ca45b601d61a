"""What a Dask worker does for a run: keeps its bots, builds them, and plays jobs in local workers.

Every function here is a task. Nothing is written but in the Dask worker's own folder and
its user's cache of packages.
"""

import hashlib
import os
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec
from distributed import get_worker

import arena
from arena.common import disk, fingerprint
from arena.common.errors import ArenaError, host_error
from arena.common.guards import Guard
from arena.common.text import one_line
from arena.config.settings import Conditions, MachineConfig
from arena.entries import contents
from arena.entries.contents import Member
from arena.host import capacity, runtime
from arena.host.workspace import Workspace
from arena.store.folder import WORK
from arena.store.plan import FinishedGame, Job
from arena.workers.messages import Farewell, Order, Parcel, Setup, encode, read_jobs, read_order
from arena.workers.pool import Pool, setup_for
from arena.workers.queue import JobQueue

# A run that has sent no job for this long has lost its coordinator.
_ABANDONED_S = 60
# One bot that only sometimes starts must not rule out every worker.
_TRIES = 5
_PLAYING_CODE = (
    *("entries", "hearts", "host", "sdk", "store", "workers"),
    *("common/faults.py", "common/guards.py", "common/limits.py", "protocol.py"),
)
_Files = list[tuple[str, bool, str | None, bytes]]


@dataclass
class _Stay:
    """A run, as long as it stays on this worker."""

    folder: Path
    setup: Setup
    idle: list[Pool] = field(default_factory=list)
    playing: int = 0
    used: float = field(default_factory=time.monotonic)
    closing: bool = False


_stays: dict[str, _Stay] = {}
_lock = threading.Lock()


def identity() -> str:
    """The version, and a hash of the code that plays, since a checkout can differ within one."""
    return f"{arena.__version__} ({fingerprint.of_code(*_PLAYING_CODE)[:8]})"


def archive(folder: Path) -> bytes:
    members = contents.everything_in(folder)
    return msgspec.msgpack.encode(
        [(m.path, m.executable, m.link, b"" if m.link else b"".join(m.chunks())) for m in members]
    )


def lacking(hashes: list[str]) -> list[str]:
    return [each for each in hashes if not (_home() / "archives" / each).exists()]


def receive(data: bytes) -> None:
    disk.write(_home() / "archives" / hashlib.sha256(data).hexdigest(), data)


def prepare(token: str, order: bytes) -> bytes:
    """Builds and starts every bot, so that what this machine lacks is never a bot's forfeit."""
    return _parcel(partial(_prepare, token, read_order(order)))


def play(token: str, jobs: bytes) -> bytes:
    return _parcel(partial(_play, token, read_jobs(jobs)))


def farewell(token: str) -> bytes:
    with _lock:
        idle = _stays[token].idle if token in _stays else []
        pools = [idle.pop() for _ in range(len(idle))]
    with ThreadPoolExecutor() as threads:
        return encode(Farewell([log for logs in threads.map(Pool.close, pools) for log in logs]))


def close(token: str) -> None:
    with _lock:
        if stay := _stays.get(token):
            stay.closing = True


def _home() -> Path:
    home = Path(get_worker().local_directory, "arena")
    home.mkdir(mode=0o700, exist_ok=True)
    return home


def _parcel(work: Callable[[], Parcel]) -> bytes:
    try:
        parcel = work()
    except (ArenaError, OSError) as error:
        parcel = Parcel(problem=str(host_error(error) if isinstance(error, OSError) else error))
    return encode(parcel)


def _prepare(token: str, order: Order) -> Parcel:
    plan, folder = order.plan, _home() / f"{token}-{os.urandom(4).hex()}"
    workers = get_worker().state.nthreads
    if absent := [mount for mount in order.mounts if not os.path.exists(mount)]:
        return Parcel(problem=f"the mount {one_line(absent[0])} does not exist there.")
    with ExitStack() as on_failure:
        on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
        mounts = tuple(map(Path, order.mounts))
        machine = MachineConfig(
            order.sandbox, mounts, order.python, package_index=order.package_index
        )
        hidden = [_home().resolve(), *map(Path, order.hidden)]
        ready = runtime.prepare(folder / WORK, machine, hidden, plan.limits)
        if gap := ready.gaps[Guard.ROOM]:
            return Parcel(problem=f"it can't give bots what `limits` promise. {gap}")
        if (tables := capacity.tables(plan.limits)) < workers:
            return Parcel(problem=f"its limit on processes is enough for only --nthreads {tables}.")
        workspace = Workspace(folder, Conditions(plan.rules, plan.limits), ready, workers)
        for place, name in order.archives.items():
            held = msgspec.msgpack.decode((_home() / "archives" / name).read_bytes(), type=_Files)
            members = [
                Member(path, len(data), runs, link, partial(iter, [data]))
                for path, runs, link, data in held
            ]
            workspace.receive(plan.bots[place], members)
        untried = [plan.bots[place] for place in order.archives]
        for _ in range(_TRIES):
            broken = workspace.try_out(untried)
            broken = [each for each in broken if each.name not in order.failing]
            untried = [bot for bot in untried if any(bot.name == each.name for each in broken)]
        if broken:
            return Parcel(problem=f"{broken[0].name} can't play there: {broken[0].full_reason}")
        on_failure.pop_all()
    stay = _Stay(folder, setup_for(plan, order.archives, workspace))
    close(token)
    with _lock:
        _stays[token] = stay
    threading.Thread(target=_clear_when_done, args=(token, stay), daemon=True).start()
    return Parcel(protection=ready.protection)


def _play(token: str, jobs: list[Job]) -> Parcel:
    with _lock:
        stay = _stays.get(token)
        if stay is None or stay.closing:
            return Parcel(forgotten=True)
        pool = stay.idle.pop() if stay.idle else Pool(stay.setup, 1)
        stay.playing += 1
    try:
        with ExitStack() as on_failure:
            on_failure.enter_context(pool)
            games: list[FinishedGame] = []
            for batch in JobQueue(jobs).play(pool):
                games += batch
                if stay.closing:
                    return Parcel(forgotten=True)
            on_failure.pop_all()
        stay.idle.append(pool)
        return Parcel(games)
    finally:
        with _lock:
            stay.playing -= 1
            stay.used = time.monotonic()


def _clear_when_done(token: str, stay: _Stay) -> None:
    while True:
        time.sleep(0.1)
        with _lock:
            if not stay.playing and (stay.closing or time.monotonic() - stay.used > _ABANDONED_S):
                if _stays.get(token) is stay:
                    del _stays[token]
                break
    for pool in stay.idle:
        pool.close()
    shutil.rmtree(stay.folder, ignore_errors=True)
