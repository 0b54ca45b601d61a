"""Replace the `linux` package on other systems, using psutil, without queue times or pinning."""

import os
import sys
import time
from contextlib import nullcontext, suppress

import psutil

from arena.host.os import macos
from arena.host.os.usage import CpuTimeTracker, Isolation, Usage

# A process tree that has used CPU this recently counts as runnable.
_RECENT_S = 0.1
_MACOS = sys.platform == "darwin"


class Meter:
    """A meter that uses psutil. `linux.meter.Meter` documents the methods."""

    def __init__(self, pid: int, isolation: Isolation) -> None:
        self._root = pid
        self._cpu = CpuTimeTracker()
        self._last, self._ran_at = Usage(), 0.0

    @property
    def pids(self) -> list[int]:
        return list(self._cpu.by_pid)

    def sample(self, timed: bool = True) -> Usage:
        usage, now = self._measure(), time.monotonic()
        if usage.cpu_s > self._last.cpu_s:
            self._ran_at = now
        self._last = usage
        return usage._replace(runnable=now - self._ran_at < _RECENT_S)

    def _measure(self) -> Usage:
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
        growth_s = self._cpu.growth_s(cpu_by_pid)
        cpu_s = self._cpu.total(cpu_by_pid, reaped_s)
        usage = Usage(cpu_s, 0.0, False, tasks, sum(resident), max(resident))
        return usage._replace(cpu_since_sample_s=growth_s)

    def quick_sample(self, last: Usage) -> Usage | None:
        return None

    def cpu_and_queued_s(self) -> tuple[float, float]:
        """Return zeros, since queue time is unavailable here. A quick turn is charged wall time."""
        return 0.0, 0.0

    def cpu_since_sample_s(self) -> float:
        cpu_by_pid = {}
        for pid in self.pids:
            with suppress(psutil.Error):
                times = psutil.Process(pid).cpu_times()
                cpu_by_pid[pid] = times.user + times.system
        return self._cpu.growth_s(cpu_by_pid)

    def has_run(self) -> bool:
        return True

    def is_idle(self) -> bool:
        """Return True unless a process of the last sample is running or waiting for a core."""
        return not any(map(_is_running, self.pids))

    def proportional_bytes(self, threshold: int) -> int:
        return self._last.resident_bytes

    def scratch_bytes(self, threshold: int) -> int:
        return 0

    def unlinked_bytes(self, folder: str, folder_inside: str) -> int:
        return 0


def _is_running(pid: int) -> bool:
    if _MACOS:
        return macos.count_running_threads(pid) > 0
    try:
        return psutil.Process(pid).status() == psutil.STATUS_RUNNING
    except psutil.Error:
        return False


def usable_cores() -> int:
    return os.cpu_count() or 1


pin_to_core = nullcontext


def adopt_orphans() -> None:
    """Do nothing, since the system reaps orphans."""


def thread_queued_s() -> float:
    return 0.0


def count_oom_kills() -> int:
    return 0
