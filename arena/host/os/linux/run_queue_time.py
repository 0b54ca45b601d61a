"""Read how long a task has waited for a core, cheaply enough to do so between moves.

Opening a file in /proc costs several times as much as reading it, so recently used files stay open.
"""

import os
import threading
from functools import lru_cache

from arena.host.os.linux.procfs import GONE

# Enough for the referee's thread, and for the busiest threads of the four bots at a table.
_KEPT_OPEN = 20


class _Descriptor:
    """An open file that closes once neither the cache nor any thread is using it."""

    number = -1

    def __init__(self, path: str) -> None:
        self.number = os.open(path, os.O_RDONLY)

    def __del__(self) -> None:
        if self.number >= 0:
            os.close(self.number)


@lru_cache(_KEPT_OPEN)
def _schedstat(task: str) -> _Descriptor:
    return _Descriptor(f"{task}/schedstat")


def queued_s(task: str) -> float:
    """Return the total queue time of a task, given by its folder in /proc, or 0 if it has ended."""
    try:
        file = _schedstat(task)
        return int(os.pread(file.number, 128, 0).split()[1]) / 1e9
    except ProcessLookupError:
        # Drop the cached files: a new task may reuse the id, and the old file would not show it.
        _schedstat.cache_clear()
        return 0.0
    except GONE:
        return 0.0


def thread_queued_s() -> float:
    """Return the total queue time of the calling thread."""
    return queued_s(f"/proc/self/task/{threading.get_native_id()}")
