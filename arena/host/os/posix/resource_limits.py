"""Read the limits that the shell and the container set on this process and its children."""

import os
import resource
import sys
from contextlib import suppress

import psutil

from arena.host.os.linux import cgroups

MAX_WORKERS = sys.maxsize

_RESOURCES = {
    "stack": resource.RLIMIT_STACK,
    "tasks": resource.RLIMIT_NPROC,
    "addresses": resource.RLIMIT_AS,
    "data": resource.RLIMIT_DATA,
    "cpu_s": resource.RLIMIT_CPU,
    "file": resource.RLIMIT_FSIZE,
}
# Count the user's threads only below this limit: counting is slow, and irrelevant above it.
_PLENTY_OF_TASKS = 30_000


def hard_limit(name: str) -> int:
    """Return the hard limit on a resource, which is the most that a child can be given."""
    hard = resource.getrlimit(_RESOURCES[name])[1]
    return sys.maxsize if hard < 0 else hard


def prepare_inherited_settings() -> None:
    """Raise the soft limits that bots inherit, except the stack's, which is set for each bot."""
    for name, number in _RESOURCES.items():
        if name != "stack":
            with suppress(ValueError, OSError):
                resource.setrlimit(number, (resource.getrlimit(number)[1],) * 2)


def tasks_left() -> tuple[int, int]:
    """Return how many more tasks `ulimit -u` allows this user, and how many the container does."""
    # Only Linux counts threads towards `ulimit -u`.
    left = hard_limit("tasks") if sys.platform == "linux" else sys.maxsize
    if left < _PLENTY_OF_TASKS and os.getuid():
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                left -= process.num_threads() if process.uids().real == os.getuid() else 0
    return left, min(cgroups.tasks_left(), default=sys.maxsize)


def memory_bytes() -> tuple[int, int]:
    """Return the total memory and the free memory, within the container's limits."""
    machine = psutil.virtual_memory()
    totals, free = zip((machine.total, machine.available), *cgroups.memory(), strict=True)
    return min(totals), min(free)
