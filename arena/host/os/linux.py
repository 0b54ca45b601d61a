"""Measuring and placing processes on Linux."""

import ctypes
import errno
import itertools
import math
import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.host.os.usage import CpuLedger, Usage

_TICK_S = 1 / os.sysconf("SC_CLK_TCK")
_PR_SET_CHILD_SUBREAPER = 36
_MEMORY = re.compile(rb"VmHWM:\s*(\d+).*?VmRSS:\s*(\d+).*?VmSwap:\s*(\d+)", re.DOTALL)
_SHARE = re.compile(rb"^(?:Swap)?Pss:\s*(\d+)", re.MULTILINE)
_READING = re.compile(rb"pipe_(read|wait)|poll|select")
_NAPPING = re.compile(rb"nanosleep|do_wait|clone|fork")
_GONE = (FileNotFoundError, ProcessLookupError, PermissionError)


class Meter:
    """Measures a process tree. Its top `wrappers` levels are the sandbox's, not the bot's."""

    def __init__(self, pid: int, wrappers: int = 0) -> None:
        self._root = pid
        self._wrappers = wrappers
        self._cpu = CpuLedger()
        self._queued_by_task: dict[str, int] = {}
        self._queued_ns = 0
        self._resident: dict[int, int] = {}

    @staticmethod
    def sees_children() -> bool:
        return any(Path("/proc/self/task").glob("*/children"))

    @staticmethod
    def sees_queueing() -> bool:
        return Path("/proc/self/schedstat").exists()

    @property
    def pids(self) -> list[int]:
        """The bot's processes at the last sample."""
        return list(self._cpu.by_pid)

    def sample(self) -> Usage:
        cpu_by_pid: dict[int, float] = {}
        queued_by_task: dict[str, int] = {}
        self._resident = {}
        reaped_s, peak_kb, runnable = 0.0, 0, False
        tree = [(self._root, 0)]
        for pid, depth in tree:
            with suppress(*_GONE):
                tasks = [f"/proc/{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task")]
                for task in tasks:
                    tree += ((int(child), depth + 1) for child in _read(f"{task}/children").split())
                if depth < self._wrappers - 1:
                    continue
                fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
                reaped_s += sum(map(int, fields[13:15])) * _TICK_S
                if depth < self._wrappers:
                    continue
                cpu_by_pid[pid] = _cpu_s(pid)
                memory = None
                for task in tasks:
                    queued_by_task[task] = int((_read(f"{task}/schedstat") or b"0 0").split()[1])
                    status = _read(f"{task}/status")
                    runnable = runnable or b"\nState:\tR" in status or b"\nState:\tD" in status
                    # A first thread that has ended shows no memory, though the others hold it.
                    memory = memory or _MEMORY.search(status)
                if memory:
                    peak_kb = max(peak_kb, int(memory[1]))
                    self._resident[pid] = 1024 * (int(memory[2]) + int(memory[3]))
        self._queued_ns += sum(
            max(0, queued - self._queued_by_task.get(task, 0))
            for task, queued in queued_by_task.items()
        )
        self._queued_by_task = queued_by_task
        return Usage(
            self._cpu.total(cpu_by_pid, reaped_s),
            self._queued_ns / 1e9,
            runnable,
            len(queued_by_task),
            sum(self._resident.values()),
            1024 * peak_kb,
        )

    def has_run(self) -> bool:
        """A quick test of whether a new sample could differ from the last."""
        try:
            return any(_cpu_s(pid) != cpu_s for pid, cpu_s in self._cpu.by_pid.items())
        except ProcessLookupError:
            return True

    def is_at_rest(self) -> bool:
        """True unless a task of the last sample is running, or will go on without more input."""
        reading = napping = False
        for task in self._queued_by_task:
            # The kernel names no call for a task that is running, nor for one that it hides.
            if (call := _read(f"{task}/wchan")) == b"0":
                # It shares our core, and most often needs only a moment of it.
                os.sched_yield()
                if _is_running(task):
                    return False
                call = _read(f"{task}/wchan")
            if call == b"0" and _is_running(task):
                return False
            if b"pipe_write" in call:
                return False
            reading = reading or bool(_READING.search(call))
            napping = napping or bool(_NAPPING.search(call))
        return reading or not napping

    def own_bytes(self) -> int:
        """Resident memory with shared pages split among their sharers. Slow."""
        return sum(
            1024 * sum(map(int, _SHARE.findall(_read(f"/proc/{pid}/smaps_rollup")))) or resident
            for pid, resident in self._resident.items()
        )

    def scratch_bytes(self) -> int:
        """The use of the sandbox's /tmp and /dev/shm, with a page for each file's name."""
        used = 0
        for pid, folder in itertools.product(self.pids[:1], ("tmp", "dev/shm")):
            with suppress(*_GONE):
                status = os.statvfs(f"/proc/{pid}/root/{folder}")
                used += (status.f_blocks - status.f_bfree) * status.f_frsize
                used += (status.f_files - status.f_ffree) * 4096
        return used


def _read(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 65536)
        finally:
            os.close(descriptor)
    except _GONE:
        return b""


def _is_running(task: str) -> bool:
    return _read(f"{task}/stat").rpartition(b")")[2][:2] in (b" R", b" D")


def _cpu_s(pid: int) -> float:
    """The clock of clock_getcpuclockid(3): exact, and it includes threads that have ended."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        raise ProcessLookupError from None


def usable_cores() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0))
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


@contextmanager
def own_core() -> Iterator[None]:
    """Keeps this thread, and the processes that it starts, on the least claimed core.

    A claim is a name in the abstract socket namespace, so all runs on the machine see it and it
    ends with its holder. Nothing listens on it.
    """
    allowed = os.sched_getaffinity(0)
    with socket.socket(socket.AF_UNIX) as claim:
        for layer, core in itertools.product(range(1024), sorted(allowed)):
            try:
                claim.bind(f"\0hearts-arena/core/{core}/{layer}")
                break
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
        os.sched_setaffinity(0, {core})
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)


def adopt_orphans() -> None:
    """Lets this process reap its bots' descendants, which a container's first process may not."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
