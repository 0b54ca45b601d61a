"""Measure a process tree on Windows, using the job's list of processes and total CPU time."""

import _winapi
import ctypes
import time
from contextlib import suppress
from ctypes import Structure, byref, c_size_t, c_uint64, sizeof
from ctypes.wintypes import DWORD, LONG, MAX_PATH, WCHAR
from operator import sub

import psutil

from arena.host.os import psutil_fallback
from arena.host.os.usage import Isolation, Usage
from arena.host.os.windows import win32_api
from arena.host.os.windows.jobs import open_process

# Windows charges each whole timer tick of CPU time to the thread that is running at that tick.
_CPU_STEP_S = 1 / 64
_QUIET_S = 0.001
_FRESH_S = 0.2
_QUERY_LIMITED_INFORMATION = 0x1000
_ALL_PROCESSES = 0x2

_threads: tuple[float, dict[int, int]] = 0.0, {}
"""The time of the last count of threads, and the number of threads in each process."""


class _ProcessEntry(Structure):
    """The PROCESSENTRY32W structure."""

    _fields_ = (
        *((name, DWORD) for name in ("size", "usage", "pid")),
        ("heap", c_size_t),
        *((name, DWORD) for name in ("module", "threads", "parent")),
        ("priority", LONG),
        ("flags", DWORD),
        ("name", WCHAR * MAX_PATH),
    )


class Meter(psutil_fallback.Meter):
    def __init__(self, pid: int, isolation: Isolation) -> None:
        super().__init__(pid, isolation)
        assert isolation.group
        self._job = isolation.group
        self._cycles: int | None = None
        self._worked_at = 0.0
        self._proportional_bytes = 0

    @property
    def pids(self) -> list[int]:
        return self._job.pids()

    def _measure(self) -> Usage:
        pids, memories = self.pids, [(0, 0, 0)]
        for pid in pids:
            with suppress(psutil.Error, OSError):
                memory = psutil.Process(pid).memory_info()
                memories.append((memory.rss, memory.peak_wset, min(memory.rss, memory.private)))
        resident, peaks, private = zip(*memories, strict=True)
        # Count only the largest shared part, since the processes load mostly the same libraries.
        self._proportional_bytes = sum(private) + max(map(sub, resident, private))
        cpu_s, tasks = self._job.cpu_s(), sum(map(_count_threads_in, pids))
        usage = Usage(cpu_s, 0.0, False, tasks, sum(resident), max(peaks), cpu_step_s=_CPU_STEP_S)
        return usage._replace(cpu_since_sample_s=cpu_s - self._last.cpu_s)

    def cpu_since_sample_s(self) -> float:
        return self._job.cpu_s() - self._last.cpu_s

    def proportional_bytes(self, threshold: int) -> int:
        return self._proportional_bytes

    def is_idle(self) -> bool:
        """Return True if the tree briefly used no CPU. Windows doesn't report why threads wait."""
        now, cycles = time.perf_counter(), sum(map(_cycles, self.pids))
        if cycles != self._cycles:
            self._cycles, self._worked_at = cycles, now
        if now - self._worked_at < _QUIET_S:
            return False
        self._cycles = None
        return True


def _cycles(pid: int) -> int:
    cycles = c_uint64()
    with suppress(OSError), open_process(pid, _QUERY_LIMITED_INFORMATION) as process:
        win32_api.query_cycles(process, byref(cycles))
    return cycles.value


def _count_threads_in(pid: int) -> int:
    """Count a process's threads, from a system-wide snapshot that all meters share and cache."""
    global _threads
    counted_at, by_pid = _threads
    if pid not in by_pid or time.monotonic() - counted_at > _FRESH_S:
        _, by_pid = _threads = time.monotonic(), {pid: 0} | _count_all_threads()
    return by_pid[pid]


def _count_all_threads() -> dict[int, int]:
    if (snapshot := win32_api.take_snapshot(_ALL_PROCESSES, 0)) == -1:
        raise ctypes.WinError(ctypes.get_last_error())
    by_pid, entry = {}, _ProcessEntry(size=sizeof(_ProcessEntry))
    more = win32_api.first_process(snapshot, byref(entry))
    while more:
        by_pid[entry.pid] = entry.threads
        more = win32_api.next_process(snapshot, byref(entry))
    _winapi.CloseHandle(snapshot)
    return by_pid
