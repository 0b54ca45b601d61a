"""Measure the CPU time, memory and tasks of a process tree on Linux."""

import os
import re
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from heapq import nlargest
from operator import sub

from arena.host.os.linux import procfs, run_queue_time
from arena.host.os.linux.procfs import GONE, read
from arena.host.os.linux.tree_usage import TreeUsage
from arena.host.os.usage import CpuTimeTracker, Isolation, Usage

_TICK_S = 1 / os.sysconf("SC_CLK_TCK")
_PSS = re.compile(rb"^(?:Swap)?Pss:\s*(\d+)", re.MULTILINE)
_READING = re.compile(rb"pipe_(read|wait)|poll|select")
_SLEEPING = re.compile(rb"nanosleep|do_wait|clone|fork")
_CONFIRM_S = 0.1
_FRESH_S = 0.5
_RUNNING = ([b"R"], [b"D"])
# Cheap readings cover only this many threads: Java has many idle ones, and each costs a read.
_BUSIEST_TASKS = 4


class Meter:
    """A meter that samples one process tree through /proc."""

    def __init__(self, pid: int, isolation: Isolation) -> None:
        self._root = pid
        self._isolation = isolation
        self._lists_children = _lists_children()
        self._user = None if procfs.can_inspect_other_users() else isolation.user
        self._sampled_at, self._newest_task_id = 0.0, 0
        self._mapped_kb: dict[str, int] = {}
        """Each process's mapped size, keyed by a live task, since an exited task reports none."""
        self._descriptors: list[int] = []
        self._cpu = CpuTimeTracker()
        self._queued_by_task: dict[str, int] = {}
        self._queued_ns = 0
        self._busiest_tasks: list[str] = []
        self._cores = os.sched_getaffinity(0)
        self._ticks_at_start = self._ticks = procfs.core_ticks(self._cores)
        self._tree_usage = TreeUsage(isolation)

    @property
    def pids(self) -> list[int]:
        """The bot's processes at the last sample."""
        return list(self._cpu.by_pid)

    def sample(self, timed: bool = True) -> Usage:
        """Measure the tree. `timed` adds thread states and queue times, which are slow to read."""
        cpu_by_pid: dict[int, float] = {}
        queued_by_task: dict[str, int] = {}
        ran_by_task: dict[str, int] = {}
        memories: dict[str, dict[bytes, int]] = {}
        reaped_s, runnable, wrappers = 0.0, False, self._isolation.wrappers
        self._sampled_at, self._newest_task_id = time.monotonic(), procfs.newest_task_id()
        by_parent = None if self._lists_children else procfs.children_by_parent()
        tree, before = [(self._root, 0)], self._queued_by_task
        for pid, depth in tree:
            with suppress(*GONE):
                tasks = [f"/proc/{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task")]
                tree += ((child, depth + 1) for child in _children(pid, tasks, by_parent))
                if depth < wrappers - 1:
                    continue
                reaped_s += sum(map(int, procfs.read_stat(f"/proc/{pid}")[13:15])) * _TICK_S
                if depth < wrappers:
                    continue
                cpu_by_pid[pid] = _cpu_s(pid)
                for task in tasks:
                    queued_by_task[task] = before.get(task, 0)
                    if timed:
                        ran_by_task[task], queued_by_task[task] = procfs.ran_and_queued_ns(task)
                        runnable = runnable or _is_running(task)
                for task in tasks:
                    if memory := procfs.memory_kb(task):
                        memories[task] = memory
                        break
        self._queued_ns += sum(
            max(0, queued - before.get(task, 0)) for task, queued in queued_by_task.items()
        )
        self._queued_by_task = queued_by_task
        if timed:
            self._ticks = procfs.core_ticks(self._cores)
            self._busiest_tasks = nlargest(_BUSIEST_TASKS, ran_by_task, ran_by_task.__getitem__)
        worked, stolen = map(sub, self._ticks, self._ticks_at_start)
        self._mapped_kb = _mapped_kb(memories)
        self._descriptors = [*map(procfs.count_descriptors, memories)]
        growth_s = self._cpu.growth_s(cpu_by_pid)
        cpu_s = self._cpu.total(cpu_by_pid, reaped_s)
        with self._as_bot_user():
            all_inspected = self._tree_usage.update(self._mapped_kb, cpu_s)
            shared, buffers = self._tree_usage.shared_map_bytes(), self._tree_usage.buffer_bytes()
        resident_shared = 1024 * max((kb.get(b"Shmem", 0) for kb in memories.values()), default=0)
        page_tables = 1024 * sum(kb.get(b"PTE", 0) for kb in memories.values())
        return Usage(
            cpu_s,
            self._queued_ns / 1e9,
            runnable,
            len(queued_by_task),
            sum(map(_resident_bytes, memories.values())),
            _peak_bytes(memories),
            max(0, shared - resident_shared) + buffers + page_tables,
            not all_inspected,
            self._tree_usage.opaque_maps(),
            worked * _TICK_S,
            stolen * _TICK_S,
            cpu_since_sample_s=growth_s,
        )

    def quick_sample(self, last: Usage) -> Usage | None:
        """Return the `last` sample with fresh resident memory, at a fraction of a sample's cost.

        Return None if `last` is stale, or the tree may have a new task, shared map or descriptor.
        """
        fresh = time.monotonic() - self._sampled_at < _FRESH_S
        if not (fresh and 0 < self._newest_task_id == procfs.newest_task_id()):
            return None
        memories = {task: procfs.memory_kb(task) for task in self._mapped_kb}
        descriptors = [*map(procfs.count_descriptors, memories)]
        if (_mapped_kb(memories), descriptors) != (self._mapped_kb, self._descriptors):
            return None
        resident_bytes = sum(map(_resident_bytes, memories.values()))
        return last._replace(resident_bytes=resident_bytes, peak_bytes=_peak_bytes(memories))

    def cpu_and_queued_s(self) -> tuple[float, float]:
        """Cheaply read the CPU time and the queue time of the last sample's processes.

        Two readings can be compared only if no sample was taken between them.
        """
        return self._known_cpu_s(), sum(map(run_queue_time.queued_s, self._busiest_tasks))

    def cpu_since_sample_s(self) -> float:
        """Cheaply read the CPU time that the last sample's processes have used since."""
        return self._known_cpu_s() - sum(self._cpu.by_pid.values())

    def _known_cpu_s(self) -> float:
        cpu_s = 0.0
        for pid, sampled_s in self._cpu.by_pid.items():
            try:
                cpu_s += _cpu_s(pid)
            except ProcessLookupError:
                cpu_s += sampled_s
        return cpu_s

    def has_run(self) -> bool:
        """Quickly check whether a new sample could differ from the last."""
        try:
            return any(_cpu_s(pid) != cpu_s for pid, cpu_s in self._cpu.by_pid.items())
        except ProcessLookupError:
            return True

    def is_idle(self) -> bool:
        """Return True unless a sampled task is running, or will continue without more input."""
        reading = sleeping = False
        with self._as_bot_user():
            for task in self._queued_by_task:
                # wchan is 0 for a running task, and also when the kernel hides the value.
                if (call := read(f"{task}/wchan")) == b"0":
                    # Yield the core: the task shares it, and usually needs only a moment.
                    os.sched_yield()
                    if _is_running(task):
                        return False
                    call = read(f"{task}/wchan")
                if call == b"0" and _is_running(task):
                    return False
                if b"pipe_write" in call:
                    return False
                reading = reading or bool(_READING.search(call))
                sleeping = sleeping or bool(_SLEEPING.search(call))
        return reading or not sleeping

    def proportional_bytes(self, threshold: int) -> int:
        """Return resident memory, with each shared page split among its processes. This is slow.

        A child that is about to exec reports all of its parent's memory as its own, so with several
        processes a total above `threshold` is accepted only if it persists.
        """
        deadline = time.monotonic() + _CONFIRM_S * (len(self._mapped_kb) > 1)
        with self._as_bot_user():
            while (total := sum(map(_pss_bytes, self._mapped_kb))) > threshold:
                if time.monotonic() >= deadline:
                    break
                time.sleep(0.001)
        return total

    def scratch_bytes(self, threshold: int) -> int:
        with self._as_bot_user():
            return self._tree_usage.scratch_bytes(threshold)

    def unlinked_bytes(self, folder: str, folder_inside: str) -> int:
        return self._tree_usage.unlinked_bytes(folder, folder_inside)

    def _as_bot_user(self) -> AbstractContextManager[None]:
        return nullcontext() if self._user is None else procfs.opening_files_as(self._user)


def _lists_children() -> bool:
    return os.path.exists("/proc/thread-self/children")


def _children(pid: int, tasks: list[str], by_parent: dict[int, list[int]] | None) -> list[int]:
    if by_parent is not None:
        return by_parent.get(pid, [])
    return [int(child) for task in tasks for child in read(f"{task}/children").split()]


def _resident_bytes(kb: dict[bytes, int]) -> int:
    return 1024 * (kb.get(b"RSS", 0) + kb.get(b"Swap", 0))


def _peak_bytes(memories: dict[str, dict[bytes, int]]) -> int:
    return 1024 * max((kb.get(b"HWM", 0) for kb in memories.values()), default=0)


def _mapped_kb(memories: dict[str, dict[bytes, int]]) -> dict[str, int]:
    """Return mapped sizes without private data: a shared map changes them, but the heap doesn't."""
    return {task: kb.get(b"Size", 0) - kb.get(b"Data", 0) for task, kb in memories.items()}


def _pss_bytes(task: str) -> int:
    shares = _PSS.findall(read(f"{task}/smaps_rollup"))
    return 1024 * sum(map(int, shares)) or _resident_bytes(procfs.memory_kb(task))


def _is_running(task: str) -> bool:
    return procfs.read_stat(task)[:1] in _RUNNING


def _cpu_s(pid: int) -> float:
    """Read the clock of clock_getcpuclockid(3), which is exact and includes ended threads."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        raise ProcessLookupError from None
