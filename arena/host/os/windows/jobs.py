"""A Job Object: processes that Windows counts, limits and ends together, and that none can leave.

It ends them too when its last handle closes, so also when its owner is killed. The structures and
numbers are those of winnt.h.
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

_ACCOUNTS, _MEMBERS, _PORT, _LIMITS = 1, 3, 7, 9
_LIMIT_PROCESSES, _LIMIT_MEMORY, _NO_CRASH_WINDOW, _KILL_ON_CLOSE = 0x8, 0x200, 0x400, 0x2000
_PASSED_MEMORY_LIMIT = 10
_SET_QUOTA, _TERMINATE = 0x100, 0x1
_MORE_DATA = 234
_MOST_LISTED = 1024
_TICKS_A_SECOND = 10_000_000
_Told = TypeVar("_Told", bound=Structure)


class _Accounts(Structure):
    _fields_ = (
        *((name, c_int64) for name in ("user", "kernel", "period_user", "period_kernel")),
        *((name, DWORD) for name in ("page_faults", "ever", "active", "ended_by_limits")),
    )


class _Members(Structure):
    _fields_ = (("assigned", DWORD), ("listed", DWORD), ("pids", c_size_t * _MOST_LISTED))


class _Port(Structure):
    _fields_ = (("key", LPVOID), ("port", HANDLE))


class _BasicLimits(Structure):
    _fields_ = (
        ("process_time", c_int64),
        ("job_time", c_int64),
        ("flags", DWORD),
        ("least_working_set", c_size_t),
        ("most_working_set", c_size_t),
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
    def __init__(self, most_bytes: int = 0, most_processes: int = 0) -> None:
        """With no limits by default. Memory is what is committed, even if it is never used."""
        self._limits = limits = _ExtendedLimits(bytes=most_bytes)
        limits.basic.processes = most_processes
        limits.basic.flags = _KILL_ON_CLOSE | _NO_CRASH_WINDOW
        limits.basic.flags |= _LIMIT_MEMORY * bool(most_bytes)
        limits.basic.flags |= _LIMIT_PROCESSES * bool(most_processes)
        self._job = checked(win32_api.create_job(None, None))
        self._port = checked(win32_api.create_port(_winapi.INVALID_HANDLE_VALUE, None, 0, 1))
        self._refusals = 0
        checked(win32_api.set_job(self._job, _LIMITS, byref(limits), sizeof(limits)))
        if most_bytes:
            port = _Port(port=self._port)
            checked(win32_api.set_job(self._job, _PORT, byref(port), sizeof(port)))

    def admit(self, pid: int) -> None:
        """Takes a process that was started suspended, so before it had children, and lets it go."""
        with opened(pid, _SET_QUOTA | _TERMINATE) as process:
            checked(win32_api.assign_to_job(self._job, process))
        psutil.Process(pid).resume()

    def pids(self) -> list[int]:
        members = self._asked(_MEMBERS, _Members())
        return list(members.pids[: members.listed])

    def cpu_s(self) -> float:
        """Of all that have ever been in it."""
        accounts = self._asked(_ACCOUNTS, _Accounts())
        return float(accounts.user + accounts.kernel) / _TICKS_A_SECOND

    def held_bytes(self) -> int:
        """At their peak, if the limit on them is in force."""
        told = self._asked(_LIMITS, _ExtendedLimits())
        return int(told.peak) if told.basic.flags & _LIMIT_MEMORY else 0

    def caps_processes(self) -> bool:
        told = self._asked(_LIMITS, _ExtendedLimits()).basic
        return bool(
            told.flags & _LIMIT_PROCESSES and told.processes == self._limits.basic.processes
        )

    def kills(self) -> int:
        """How often memory was refused. Windows leaves it to the process to end because of that."""
        news, key, pid = DWORD(), c_size_t(), LPVOID()
        while self._job and win32_api.take_from_port(self._port, *map(byref, (news, key, pid)), 0):
            self._refusals += news.value == _PASSED_MEMORY_LIMIT
        return self._refusals

    def ran_out(self) -> bool:
        return self.kills() > 0

    def kill(self) -> None:
        """Does not wait."""
        win32_api.terminate_job(self._job, 1)

    def remove(self) -> bool:
        """False while a process is still dying in it."""
        if any(map(psutil.pid_exists, self.pids())):
            return False
        if self._job:
            _winapi.CloseHandle(self._job)
            _winapi.CloseHandle(self._port)
            self._job = 0
        return True

    def _asked(self, question: int, answer: _Told) -> _Told:
        """One that has been removed holds nothing. Asked with no handle, Windows tells of ours."""
        if self._job and not win32_api.query_job(
            self._job, question, byref(answer), sizeof(answer), None
        ):
            checked(ctypes.get_last_error() == _MORE_DATA)
        return answer


@contextmanager
def opened(pid: int, rights: int) -> Iterator[int]:
    handle = _winapi.OpenProcess(rights, False, pid)
    try:
        yield handle
    finally:
        _winapi.CloseHandle(handle)
