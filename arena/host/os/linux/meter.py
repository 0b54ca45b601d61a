"""Measuring a process tree on Linux."""

import os
import re
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from heapq import nlargest
from operator import sub

from arena.host.os.linux import procfs, run_queue_time
from arena.host.os.linux.procfs import GONE, read
from arena.host.os.linux.tree_usage import Belongings
from arena.host.os.usage import CpuLedger, Enclosure, Usage

_TICK_S = 1 / os.sysconf("SC_CLK_TCK")
_SHARE = re.compile(rb"^(?:Swap)?Pss:\s*(\d+)", re.MULTILINE)
_READING = re.compile(rb"pipe_(read|wait)|poll|select")
_NAPPING = re.compile(rb"nanosleep|do_wait|clone|fork")
_LASTING_S = 0.1
_FRESH_S = 0.5
_RUNNING = ([b"R"], [b"D"])
# A runtime such as Java has many threads that hardly run, and each costs a read.
_BUSIEST_TASKS = 4


class Meter:
    def __init__(self, pid: int, enclosure: Enclosure) -> None:
        self._root = pid
        self._enclosure = enclosure
        self._lists_children = _lists_children()
        self._user = None if procfs.sees_other_users() else enclosure.user
        self._sampled_at, self._newest_task = 0.0, 0
        self._mapped_kb: dict[str, int] = {}
        """By a living task of each process: a first thread that has ended shows nothing."""
        self._descriptors: list[int] = []
        self._cpu = CpuLedger()
        self._queued_by_task: dict[str, int] = {}
        self._queued_ns = 0
        self._busiest_tasks: list[str] = []
        self._cores = os.sched_getaffinity(0)
        self._ticks_at_start = self._ticks = procfs.core_ticks(self._cores)
        self._belongings = Belongings(enclosure)

    @property
    def pids(self) -> list[int]:
        """The bot's processes at the last sample."""
        return list(self._cpu.by_pid)

    def sample(self, timed: bool = True) -> Usage:
        """Only a clock needs each thread's state and its wait for the core, and they cost most."""
        cpu_by_pid: dict[int, float] = {}
        queued_by_task: dict[str, int] = {}
        ran_by_task: dict[str, int] = {}
        memories: dict[str, dict[bytes, int]] = {}
        reaped_s, runnable, wrappers = 0.0, False, self._enclosure.wrappers
        self._sampled_at, self._newest_task = time.monotonic(), procfs.newest_task()
        families = None if self._lists_children else procfs.children_of_all()
        tree, before = [(self._root, 0)], self._queued_by_task
        for pid, depth in tree:
            with suppress(*GONE):
                tasks = [f"/proc/{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task")]
                tree += ((child, depth + 1) for child in _children(pid, tasks, families))
                if depth < wrappers - 1:
                    continue
                reaped_s += sum(map(int, procfs.stat_of(f"/proc/{pid}")[13:15])) * _TICK_S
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
        self._descriptors = [*map(procfs.descriptors_of, memories)]
        growth_s = self._cpu.growth_s(cpu_by_pid)
        cpu_s = self._cpu.total(cpu_by_pid, reaped_s)
        with self._looking():
            all_seen = self._belongings.update(self._mapped_kb, cpu_s)
            shared, buffers = self._belongings.shared_map_bytes(), self._belongings.buffer_bytes()
        in_sight = 1024 * max((kb.get(b"Shmem", 0) for kb in memories.values()), default=0)
        page_tables = 1024 * sum(kb.get(b"PTE", 0) for kb in memories.values())
        return Usage(
            cpu_s,
            self._queued_ns / 1e9,
            runnable,
            len(queued_by_task),
            sum(map(_resident_bytes, memories.values())),
            _peak_bytes(memories),
            max(0, shared - in_sight) + buffers + page_tables,
            not all_seen,
            self._belongings.opaque_maps(),
            worked * _TICK_S,
            stolen * _TICK_S,
            cpu_since_sample_s=growth_s,
        )

    def glance(self, last: Usage) -> Usage | None:
        """The `last` sample with its resident memory read anew, at a fraction of a sample's cost.

        None if that sample is old, or if the tree may have a new task, shared map or descriptor.
        """
        fresh = time.monotonic() - self._sampled_at < _FRESH_S
        if not (fresh and 0 < self._newest_task == procfs.newest_task()):
            return None
        memories = {task: procfs.memory_kb(task) for task in self._mapped_kb}
        descriptors = [*map(procfs.descriptors_of, memories)]
        if (_mapped_kb(memories), descriptors) != (self._mapped_kb, self._descriptors):
            return None
        resident_bytes = sum(map(_resident_bytes, memories.values()))
        return last._replace(resident_bytes=resident_bytes, peak_bytes=_peak_bytes(memories))

    def cpu_and_queued_s(self) -> tuple[float, float]:
        """Reads the CPU time and the wait for the core of what the last sample found. Cheap.

        Two readings can be compared only if no sample lies between them.
        """
        return self._known_cpu_s(), sum(map(run_queue_time.queued_s, self._busiest_tasks))

    def cpu_since_sample_s(self) -> float:
        """Reads what the processes of the last sample have used since. Cheap."""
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
        """A quick test of whether a new sample could differ from the last."""
        try:
            return any(_cpu_s(pid) != cpu_s for pid, cpu_s in self._cpu.by_pid.items())
        except ProcessLookupError:
            return True

    def is_at_rest(self) -> bool:
        """True unless a task of the last sample is running, or will go on without more input."""
        reading = napping = False
        with self._looking():
            for task in self._queued_by_task:
                # The kernel names no call for a task that is running, nor for one that it hides.
                if (call := read(f"{task}/wchan")) == b"0":
                    # It shares our core, and most often needs only a moment of it.
                    os.sched_yield()
                    if _is_running(task):
                        return False
                    call = read(f"{task}/wchan")
                if call == b"0" and _is_running(task):
                    return False
                if b"pipe_write" in call:
                    return False
                reading = reading or bool(_READING.search(call))
                napping = napping or bool(_NAPPING.search(call))
        return reading or not napping

    def own_bytes(self, enough: int) -> int:
        """Resident memory with shared pages split among their sharers. Slow.

        A child that is about to run another program shows all of its parent's memory as its own,
        so more than `enough` among several processes is believed only if it lasts.
        """
        deadline = time.monotonic() + _LASTING_S * (len(self._mapped_kb) > 1)
        with self._looking():
            while (held := sum(map(_share_bytes, self._mapped_kb))) > enough:
                if time.monotonic() >= deadline:
                    break
                time.sleep(0.001)
        return held

    def scratch_bytes(self, enough: int) -> int:
        with self._looking():
            return self._belongings.scratch_bytes(enough)

    def unlinked_bytes(self, folder: str, inside: str) -> int:
        return self._belongings.unlinked_bytes(folder, inside)

    def _looking(self) -> AbstractContextManager[None]:
        return nullcontext() if self._user is None else procfs.looking_as(self._user)


def _lists_children() -> bool:
    return os.path.exists("/proc/thread-self/children")


def _children(pid: int, tasks: list[str], families: dict[int, list[int]] | None) -> list[int]:
    if families is not None:
        return families.get(pid, [])
    return [int(child) for task in tasks for child in read(f"{task}/children").split()]


def _resident_bytes(kb: dict[bytes, int]) -> int:
    return 1024 * (kb.get(b"RSS", 0) + kb.get(b"Swap", 0))


def _peak_bytes(memories: dict[str, dict[bytes, int]]) -> int:
    return 1024 * max((kb.get(b"HWM", 0) for kb in memories.values()), default=0)


def _mapped_kb(memories: dict[str, dict[bytes, int]]) -> dict[str, int]:
    """All but private data, so that it changes with a shared map and not with the heap."""
    return {task: kb.get(b"Size", 0) - kb.get(b"Data", 0) for task, kb in memories.items()}


def _share_bytes(task: str) -> int:
    shares = _SHARE.findall(read(f"{task}/smaps_rollup"))
    return 1024 * sum(map(int, shares)) or _resident_bytes(procfs.memory_kb(task))


def _is_running(task: str) -> bool:
    return procfs.stat_of(task)[:1] in _RUNNING


def _cpu_s(pid: int) -> float:
    """The clock of clock_getcpuclockid(3): exact, and it includes threads that have ended."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        raise ProcessLookupError from None
