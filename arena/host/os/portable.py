"""What Linux offers, as far as psutil can give it on macOS: no queue times and no pinning."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from arena.host.os.usage import CpuLedger, Enclosure, Usage


class Meter:
    def __init__(self, pid: int, enclosure: Enclosure) -> None:
        self._root = pid
        self._cpu = CpuLedger()
        self._resident_bytes = 0

    @property
    def pids(self) -> list[int]:
        return list(self._cpu.by_pid)

    def sample(self, timed: bool = True) -> Usage:
        tree = []
        with suppress(psutil.Error):
            root = psutil.Process(self._root)
            tree = [root, *root.children(recursive=True)]
        cpu_by_pid, resident, reaped_s, tasks = {}, [0], 0.0, 0
        for process in tree:
            with suppress(psutil.Error), process.oneshot():
                times = process.cpu_times()
                cpu_by_pid[process.pid] = times.user + times.system
                reaped_s += times.children_user + times.children_system
                resident.append(process.memory_info().rss)
                tasks += process.num_threads()
        self._resident_bytes = sum(resident)
        cpu_s = self._cpu.total(cpu_by_pid, reaped_s)
        return Usage(cpu_s, 0.0, False, tasks, self._resident_bytes, max(resident))

    def glance(self, last: Usage) -> Usage | None:
        return None

    def has_run(self) -> bool:
        return True

    def is_at_rest(self) -> bool:
        with suppress(psutil.Error):
            return all(psutil.Process(pid).status() != psutil.STATUS_RUNNING for pid in self.pids)
        return True

    def own_bytes(self, enough: int) -> int:
        return self._resident_bytes

    def scratch_bytes(self, enough: int) -> int:
        return 0

    def unlinked_bytes(self, folder: str, inside: str) -> int:
        return 0


def usable_cores() -> int:
    return os.cpu_count() or 1


@contextmanager
def own_core() -> Iterator[None]:
    yield


def adopt_orphans() -> None:
    """launchd reaps them."""
