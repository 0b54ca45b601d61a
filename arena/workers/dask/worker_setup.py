"""What a Dask worker must prove before it gets a game, so that no lack of its own is a forfeit."""

import hashlib
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.config.settings import ExecutionConfig
from arena.host import private_files
from arena.store.folder import BOTS
from arena.store.plan import Plan
from arena.workers.dask import remote
from arena.workers.messages import Order, Parcel, encode, read_parcel

Steps = Generator[tuple[Any, ...], Any, Parcel]
"""Yields tasks, gets their results, and returns the worker's last word."""


@dataclass(frozen=True)
class Kit:
    """What every worker gets."""

    order: Order
    folders: dict[str, Path]
    """The bots' folders, by the hashes of their archives."""


def kit_for(
    plan: Plan, bots: list[int], execution: ExecutionConfig, run: Path, failing: list[str]
) -> Kit:
    folders = [run / BOTS / plan.bots[bot].folder for bot in bots]
    hashes = [hashlib.sha256(remote.archive(folder)).hexdigest() for folder in folders]
    mounts = [str(path) for path in execution.machine.mounts]
    hidden = [str(path) for path in private_files.hidden_paths(execution, run, plan.sources)]
    sandbox, python, index = (
        execution.machine.sandbox,
        execution.machine.python,
        execution.machine.package_index,
    )
    archives = dict(zip(bots, hashes, strict=True))
    order = Order(plan, archives, sandbox, python, index, mounts, hidden, failing)
    return Kit(order, dict(zip(hashes, folders, strict=True)))


def steps(kit: Kit, token: str) -> Steps:
    theirs, ours = (yield (remote.identity,)), remote.identity()
    if theirs != ours:
        return Parcel(problem=f"it has arena {theirs}, and this is {ours}. Install the same there.")
    for name in (yield remote.lacking, list(kit.folders)):
        yield remote.receive, remote.archive(kit.folders[name])
    return read_parcel((yield remote.prepare, token, encode(kit.order)))
