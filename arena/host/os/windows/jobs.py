"""Wrap a Job Object: processes that Windows counts, limits and kills together. None can leave it.

Windows also kills them when the job's last handle closes, as when its owner is killed. The
structures and numbers are those of winnt.h.
"""

import _winapi
import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import Structure, byref, c_int64, c_size_t, c_uint64, sizeof
from ctypes.wintypes import DWORD, HANDLE, LPVOID
from typing import TypeVar

import psutil

from arena.host.os.windows import win32_api
from arena.host.os.windows.win32_api import checked

_ACCOUNTING, _MEMBERS, _PORT, _LIMITS = 1, 3, 7, 9
_LIMIT_PROCESSES, _LIMIT_MEMORY, _NO_CRASH_WINDOW, _KILL_ON_CLOSE = 0x8, 0x200, 0x400, 0x2000
_PASSED_MEMORY_LIMIT = 10
_SET_QUOTA, _TERMINATE = 0x100, 0x1
_MORE_DATA = 234
_MAX_PIDS = 1024
_TICKS_PER_SECOND = 10_000_000
_Info = TypeVar("_Info", bound=Structure)


class _Accounting(Structure):
    _fields_ = (
        *((name, c_int64) for name in ("user", "kernel", "period_user", "period_kernel")),
        *((name, DWORD) for name in ("page_faults", "total", "active", "ended_by_limits")),
    )


class _Members(Structure):
    _fields_ = (("assigned", DWORD), ("listed", DWORD), ("pids", c_size_t * _MAX_PIDS))


class _Port(Structure):
    _fields_ = (("key", LPVOID), ("port", HANDLE))


class _BasicLimits(Structure):
    _fields_ = (
        ("process_time", c_int64),
        ("job_time", c_int64),
        ("flags", DWORD),
        ("min_working_set", c_size_t),
        ("max_working_set", c_size_t),
        ("processes", DWORD),
        ("affinity", c_size_t),
        ("priority", DWORD),
        ("scheduling", DWORD),
    )


class _ExtendedLimits(Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("io_counters", c_uint64 * 6),
        *((name, c_size_t) for name in ("process_bytes", "bytes", "process_peak", "peak")),
    )


class JobObject:
    def __init__(self, max_bytes: int = 0, max_processes: int = 0) -> None:
        """Create a job. A limit of 0 is no limit. Committed memory counts even if never used."""
        self._limits = limits = _ExtendedLimits(bytes=max_bytes)
        limits.basic.processes = max_processes
        limits.basic.flags = _KILL_ON_CLOSE | _NO_CRASH_WINDOW
        limits.basic.flags |= _LIMIT_MEMORY * bool(max_bytes)
        limits.basic.flags |= _LIMIT_PROCESSES * bool(max_processes)
        self._job = checked(win32_api.create_job(None, None))
        self._port = checked(win32_api.create_port(_winapi.INVALID_HANDLE_VALUE, None, 0, 1))
        self._refusals = 0
        checked(win32_api.set_job(self._job, _LIMITS, byref(limits), sizeof(limits)))
        if max_bytes:
            port = _Port(port=self._port)
            checked(win32_api.set_job(self._job, _PORT, byref(port), sizeof(port)))

    def assign(self, pid: int) -> None:
        """Add a process that was started suspended, and so has no children yet, and resume it."""
        with open_process(pid, _SET_QUOTA | _TERMINATE) as process:
            checked(win32_api.assign_to_job(self._job, process))
        psutil.Process(pid).resume()

    def pids(self) -> list[int]:
        members = self._query(_MEMBERS, _Members())
        return list(members.pids[: members.listed])

    def cpu_s(self) -> float:
        """Return the CPU time of all processes that have ever been in the job."""
        accounting = self._query(_ACCOUNTING, _Accounting())
        return float(accounting.user + accounting.kernel) / _TICKS_PER_SECOND

    def used_bytes(self) -> int:
        """Return the job's peak memory, or 0 if no memory limit is in force."""
        current = self._query(_LIMITS, _ExtendedLimits())
        return int(current.peak) if current.basic.flags & _LIMIT_MEMORY else 0

    def caps_processes(self) -> bool:
        current = self._query(_LIMITS, _ExtendedLimits()).basic
        expected = self._limits.basic.processes
        return bool(current.flags & _LIMIT_PROCESSES and current.processes == expected)

    def oom_kills(self) -> int:
        """Count the refused allocations. Windows has no OOM killer: the process has to exit."""
        message, key, pid = DWORD(), c_size_t(), LPVOID()
        while self._job and win32_api.read_port(self._port, *map(byref, (message, key, pid)), 0):
            self._refusals += message.value == _PASSED_MEMORY_LIMIT
        return self._refusals

    def hit_memory_limit(self) -> bool:
        return self.oom_kills() > 0

    def kill(self) -> None:
        """Kill every process in the job, without waiting."""
        win32_api.terminate_job(self._job, 1)

    def remove(self) -> bool:
        """Try to close the job. Return False while a process is still dying in it."""
        if any(map(psutil.pid_exists, self.pids())):
            return False
        if self._job:
            _winapi.CloseHandle(self._job)
            _winapi.CloseHandle(self._port)
            self._job = 0
        return True

    def _query(self, info_class: int, info: _Info) -> _Info:
        """Fill in `info`, unless the job is closed: a null handle would mean arena's own job."""
        arguments = info_class, byref(info), sizeof(info), None
        if self._job and not win32_api.query_job(self._job, *arguments):
            checked(ctypes.get_last_error() == _MORE_DATA)
        return info


@contextmanager
def open_process(pid: int, rights: int) -> Iterator[int]:
    handle = _winapi.OpenProcess(rights, False, pid)
    try:
        yield handle
    finally:
        _winapi.CloseHandle(handle)
