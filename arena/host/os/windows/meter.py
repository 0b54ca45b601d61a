"""Measuring a process tree on Windows: its job knows its members and all their CPU."""

import _winapi
import ctypes
import time
from contextlib import suppress
from ctypes import Structure, byref, c_size_t, c_uint64, sizeof
from ctypes.wintypes import DWORD, LONG, MAX_PATH, WCHAR
from operator import sub

import psutil

from arena.host.os import portable
from arena.host.os.usage import Enclosure, Usage
from arena.host.os.windows import win32_api
from arena.host.os.windows.jobs import opened

# Windows books CPU time at each tick of its timer, all of it to whoever is running just then.
_CPU_STEP_S = 1 / 64
_QUIET_S = 0.001
_FRESH_S = 0.2
_QUERY = 0x1000
_ALL_PROCESSES = 0x2

_threads: tuple[float, dict[int, int]] = 0.0, {}
"""When they were counted, and their number by process."""


class _Listed(Structure):
    """PROCESSENTRY32W."""

    _fields_ = (
        *((name, DWORD) for name in ("size", "usage", "pid")),
        ("heap", c_size_t),
        *((name, DWORD) for name in ("module", "threads", "parent")),
        ("priority", LONG),
        ("flags", DWORD),
        ("name", WCHAR * MAX_PATH),
    )


class Meter(portable.Meter):
    def __init__(self, pid: int, enclosure: Enclosure) -> None:
        super().__init__(pid, enclosure)
        assert enclosure.group
        self._job = enclosure.group
        self._cycles: int | None = None
        self._worked_at = 0.0
        self._own_bytes = 0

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
        # Their libraries are much the same, so what they share is taken as the most that one does.
        self._own_bytes = sum(private) + max(map(sub, resident, private))
        cpu_s, tasks = self._job.cpu_s(), sum(map(_threads_of, pids))
        usage = Usage(cpu_s, 0.0, False, tasks, sum(resident), max(peaks), cpu_step_s=_CPU_STEP_S)
        return usage._replace(cpu_since_sample_s=cpu_s - self._last.cpu_s)

    def cpu_since_sample_s(self) -> float:
        return self._job.cpu_s() - self._last.cpu_s

    def own_bytes(self, enough: int) -> int:
        return self._own_bytes

    def is_at_rest(self) -> bool:
        """Windows does not say what a thread waits for, so rest is a moment with no work."""
        now, cycles = time.perf_counter(), sum(map(_cycles, self.pids))
        if cycles != self._cycles:
            self._cycles, self._worked_at = cycles, now
        if now - self._worked_at < _QUIET_S:
            return False
        self._cycles = None
        return True


def _cycles(pid: int) -> int:
    cycles = c_uint64()
    with suppress(OSError), opened(pid, _QUERY) as process:
        win32_api.query_cycles(process, byref(cycles))
    return cycles.value


def _threads_of(pid: int) -> int:
    """Windows tells it only in a list of all processes, so the meters share a recent one."""
    global _threads
    counted_at, by_pid = _threads
    if pid not in by_pid or time.monotonic() - counted_at > _FRESH_S:
        _, by_pid = _threads = time.monotonic(), {pid: 0} | _count_threads()
    return by_pid[pid]


def _count_threads() -> dict[int, int]:
    if (snapshot := win32_api.take_snapshot(_ALL_PROCESSES, 0)) == -1:
        raise ctypes.WinError(ctypes.get_last_error())
    found, listed = {}, _Listed(size=sizeof(_Listed))
    more = win32_api.first_process(snapshot, byref(listed))
    while more:
        found[listed.pid] = listed.threads
        more = win32_api.next_process(snapshot, byref(listed))
    _winapi.CloseHandle(snapshot)
    return found
