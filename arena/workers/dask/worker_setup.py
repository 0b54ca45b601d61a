"""Set up and test a Dask worker before it plays, so that a missing dependency causes no forfeit."""

import hashlib
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.config.settings import ExecutionConfig
from arena.host import private_files
from arena.store.plan import Plan
from arena.store.run_folder import BOTS
from arena.workers.dask import worker_tasks
from arena.workers.messages import RemoteResult, RemoteSetup, encode, read_remote_result

Steps = Generator[tuple[Any, ...], Any, RemoteResult]
"""A generator that yields tasks, is sent their results, and returns the worker's status."""


@dataclass(frozen=True)
class Payload:
    """What is sent to every worker."""

    setup: RemoteSetup
    folders: dict[str, Path]
    """The bots' folders, by the hashes of their archives."""


def build_payload(
    plan: Plan, bots: list[int], execution: ExecutionConfig, run: Path, failing: list[str]
) -> Payload:
    folders = [run / BOTS / plan.bots[bot].folder for bot in bots]
    hashes = [hashlib.sha256(worker_tasks.archive(folder)).hexdigest() for folder in folders]
    machine = execution.machine
    mounts = [str(path) for path in machine.mounts]
    hidden = [str(path) for path in private_files.hidden_paths(execution, run, plan.sources)]
    sandbox, python, index = machine.sandbox, machine.python, machine.package_index
    archives = dict(zip(bots, hashes, strict=True))
    setup = RemoteSetup(plan, archives, sandbox, python, index, mounts, hidden, failing)
    return Payload(setup, dict(zip(hashes, folders, strict=True)))


def setup_steps(payload: Payload, token: str, threads: int) -> Steps:
    theirs, ours = (yield (worker_tasks.identity,)), worker_tasks.identity()
    if theirs != ours:
        problem = f"it has arena {theirs}, and this is {ours}. Install the same there."
        return RemoteResult(problem=problem)
    for name in (yield worker_tasks.find_missing, list(payload.folders)):
        yield worker_tasks.receive, worker_tasks.archive(payload.folders[name])
    return read_remote_result((yield worker_tasks.prepare, token, encode(payload.setup), threads))
