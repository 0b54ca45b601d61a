"""Define the tasks that run on a Dask worker: they store and build bots, and play jobs.

Nothing is written outside the Dask worker's own folder and its user's package cache.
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
from functools import partial, wraps
from pathlib import Path
from typing import ParamSpec

import msgspec
from distributed import get_worker

import arena
from arena.common import disk, fingerprint
from arena.common.errors import ArenaError, HostError, describe_error
from arena.common.guards import Guard
from arena.common.text import one_line
from arena.config.settings import Conditions, MachineConfig
from arena.entries import contents
from arena.entries.contents import Member
from arena.host import capacity, runtime
from arena.host.workspace import Workspace
from arena.store.games import FinishedGame
from arena.store.run_folder import BOTS, WORK
from arena.workers import messages
from arena.workers.job_queue import JobQueue
from arena.workers.messages import ExitLogs, RemoteResult, Setup, encode
from arena.workers.pool import Pool, build_setup

# After this long without a job, assume that the run's coordinator is gone.
_ABANDONED_S = 60
# Retry startup, so that a flaky bot does not exclude every worker.
_TRIES = 5
_PLAYING_CODE = (
    *("entries", "hearts", "host", "sdk", "sim", "store", "workers"),
    *("common/faults.py", "common/guards.py", "common/limits.py", "protocol.py"),
)
_Arguments = ParamSpec("_Arguments")
_Files = list[tuple[str, bool, str | None, bytes]]


@dataclass
class _RunState:
    """The state that this worker keeps for one run."""

    folder: Path
    setup: Setup
    idle: list[Pool] = field(default_factory=list)
    playing: int = 0
    last_used: float = field(default_factory=time.monotonic)
    closing: bool = False


_runs: dict[str, _RunState] = {}
_lock = threading.Lock()


def identity() -> str:
    """Return the version and a hash of the game-play code, since checkouts can differ."""
    return f"{arena.__version__} ({fingerprint.hash_source(*_PLAYING_CODE)[:8]})"


def archive(folder: Path) -> bytes:
    members = contents.list_folder(folder)
    return msgspec.msgpack.encode(
        [(m.path, m.executable, m.link, b"" if m.link else b"".join(m.chunks())) for m in members]
    )


def find_missing(hashes: list[str]) -> list[str]:
    return [each for each in hashes if not (_home() / "archives" / each).exists()]


def receive(data: bytes) -> None:
    disk.write(_home() / "archives" / hashlib.sha256(data).hexdigest(), data)


def collect_exit_logs(token: str) -> bytes:
    with _lock:
        idle = _runs[token].idle if token in _runs else []
        pools = [idle.pop() for _ in range(len(idle))]
    with ThreadPoolExecutor() as threads:
        return encode(ExitLogs([log for logs in threads.map(Pool.close, pools) for log in logs]))


def close(token: str) -> None:
    """Mark the run as over, so that its pools and files are removed once no job is playing."""
    with _lock:
        if state := _runs.get(token):
            state.closing = True


def _home() -> Path:
    home = Path(get_worker().local_directory, "arena")
    home.mkdir(mode=0o700, exist_ok=True)
    return home


def _task(work: Callable[_Arguments, RemoteResult]) -> Callable[_Arguments, bytes]:
    """Make a function encode its result, and report an expected error as the worker's problem."""

    @wraps(work)
    def task(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> bytes:
        try:
            return encode(work(*args, **keywords))
        except (ArenaError, OSError) as error:
            return encode(RemoteResult(problem=describe_error(error)))

    return task


@_task
def prepare(token: str, message: bytes, threads: int) -> RemoteResult:
    """Build and start every bot, so that a missing dependency here causes no forfeit."""
    setup = messages.read_remote_setup(message)
    plan, folder = setup.plan, _home() / f"{token}-{os.urandom(4).hex()}"
    if missing := [mount for mount in setup.mounts if not os.path.exists(mount)]:
        raise HostError(f"the mount {one_line(missing[0])} does not exist there.")
    with ExitStack() as on_failure:
        on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
        mounts, index = tuple(map(Path, setup.mounts)), setup.package_index
        machine = MachineConfig(setup.sandbox, mounts, setup.python, package_index=index)
        hidden = [_home().resolve(), *map(Path, setup.hidden)]
        prepared = runtime.prepare(folder / WORK, machine, hidden, plan.limits)
        if gap := prepared.gaps[Guard.ROOM]:
            raise HostError(f"it can't give bots what `limits` promise. {gap}")
        if (games := capacity.max_parallel_games(plan.limits)) < threads:
            raise HostError(f"its limit on processes is enough for only --nthreads {games}.")
        workspace = Workspace(folder, Conditions(plan.rules, plan.limits), prepared, threads)
        for bot_index, name in setup.archives.items():
            files = msgspec.msgpack.decode((_home() / "archives" / name).read_bytes(), type=_Files)
            members = [
                Member(path, len(data), executable, link, partial(iter, [data]))
                for path, executable, link, data in files
            ]
            contents.write(members, workspace.folder / BOTS / plan.bots[bot_index].folder)
        untried = [plan.bots[bot_index] for bot_index in setup.archives]
        for _ in range(_TRIES):
            broken = workspace.install_and_test(untried)
            broken = [each for each in broken if each.name not in setup.failing]
            untried = [bot for bot in untried if any(bot.name == each.name for each in broken)]
        if broken:
            raise HostError(f"{broken[0].name} can't play there: {broken[0].full_reason}")
        on_failure.pop_all()
    state = _RunState(folder, build_setup(plan, setup.archives, workspace))
    close(token)
    with _lock:
        _runs[token] = state
    threading.Thread(target=_clean_up_when_done, args=(token, state), daemon=True).start()
    return RemoteResult(sandbox_status=prepared.sandbox_status)


@_task
def play(token: str, jobs: bytes) -> RemoteResult:
    with _lock:
        state = _runs.get(token)
        if state is None or state.closing:
            return RemoteResult(expired=True)
        pool = state.idle.pop() if state.idle else Pool(state.setup, 1)
        state.playing += 1
    try:
        with ExitStack() as on_failure:
            on_failure.enter_context(pool)
            games: list[FinishedGame] = []
            for batch in JobQueue(messages.read_jobs(jobs)).play(pool):
                games += batch
                if state.closing:
                    return RemoteResult(expired=True)
            on_failure.pop_all()
        state.idle.append(pool)
        return RemoteResult(games)
    finally:
        with _lock:
            state.playing -= 1
            state.last_used = time.monotonic()


def _clean_up_when_done(token: str, state: _RunState) -> None:
    while True:
        time.sleep(0.1)
        with _lock:
            abandoned = time.monotonic() - state.last_used > _ABANDONED_S
            if not state.playing and (state.closing or abandoned):
                if _runs.get(token) is state:
                    del _runs[token]
                break
    for pool in state.idle:
        pool.close()
    shutil.rmtree(state.folder, ignore_errors=True)
