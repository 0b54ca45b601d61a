"""Measuring a process tree on Linux."""

import errno
import os
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress

from arena.host.os import holdings, procfs, space
from arena.host.os.holdings import Holdings
from arena.host.os.procfs import GONE, read
from arena.host.os.usage import SHARED_MAP_BYTES, CpuLedger, Enclosure, Usage

LOW_BYTES = 2 << 30
_TICK_S = 1 / os.sysconf("SC_CLK_TCK")
# Each is looked for on its own, since a kernel may lack any.
_MEMORY = re.compile(rb"\n(?:Vm|Rss)(HWM|RSS|Swap|PTE|Size|Data|Shmem):\s*(\d+)")
_SHARE = re.compile(rb"^(?:Swap)?Pss:\s*(\d+)", re.MULTILINE)
_READING = re.compile(rb"pipe_(read|wait)|poll|select")
_NAPPING = re.compile(rb"nanosleep|do_wait|clone|fork")
_LASTING_S = 0.1
_NAME_BYTES = 4096
_OF_THE_HOST = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)
_RUNNING = ([b"R"], [b"D"])


class Meter:
    def __init__(self, pid: int, enclosure: Enclosure) -> None:
        self._root = pid
        self._enclosure = enclosure
        self._lists_children = _lists_children()
        self._user = None if procfs.sees_other_users() else enclosure.user
        self._cpu = CpuLedger()
        self._queued_by_task: dict[str, int] = {}
        self._queued_ns = 0
        self._resident: dict[str, int] = {}
        """By a living task of each process: a first thread that has ended shows nothing."""
        self._holdings: dict[str, Holdings] = {}
        self._most_free: dict[str, int] = {}

    @property
    def pids(self) -> list[int]:
        """The bot's processes at the last sample."""
        return list(self._cpu.by_pid)

    def sample(self, timed: bool = True) -> Usage:
        """Only a clock needs each thread's state and its wait for the core, and they cost most."""
        cpu_by_pid: dict[int, float] = {}
        queued_by_task: dict[str, int] = {}
        memories: dict[str, dict[bytes, int]] = {}
        reaped_s, runnable, wrappers = 0.0, False, self._enclosure.wrappers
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
                    queued_by_task[task] = _queued_ns(task) if timed else before.get(task, 0)
                    runnable = runnable or (timed and _is_running(task))
                for task in tasks:
                    if memory := _memory_kb(task):
                        memories[task] = memory
                        break
        self._queued_ns += sum(
            max(0, queued - before.get(task, 0)) for task, queued in queued_by_task.items()
        )
        self._queued_by_task = queued_by_task
        self._resident = {task: _resident_bytes(kb) for task, kb in memories.items()}
        with self._looking():
            hiding = self._look_into(memories)
            buffers = self._buffer_bytes()
        in_sight = 1024 * max((kb.get(b"Shmem", 0) for kb in memories.values()), default=0)
        page_tables = 1024 * sum(kb.get(b"PTE", 0) for kb in memories.values())
        return Usage(
            self._cpu.total(cpu_by_pid, reaped_s),
            self._queued_ns / 1e9,
            runnable,
            len(queued_by_task),
            sum(self._resident.values()),
            1024 * max((kb.get(b"HWM", 0) for kb in memories.values()), default=0),
            max(0, self._shared_map_bytes() - in_sight) + buffers + page_tables,
            hiding,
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
        deadline = time.monotonic() + _LASTING_S * (len(self._resident) > 1)
        with self._looking():
            while (held := sum(map(_share_bytes, self._resident))) > enough:
                if time.monotonic() >= deadline:
                    break
                time.sleep(0.001)
        return held

    def scratch_bytes(self, enough: int) -> int:
        """With a page for each file's name. It may stop counting beyond `enough`."""
        if folder := self._enclosure.scratch:
            size, names = space.census(folder, space.Census(enough, enough // _NAME_BYTES))
            return size + _NAME_BYTES * names + self.unlinked_bytes(folder, folder)
        for task in self._resident if self._enclosure.namespaces else ():
            with suppress(*GONE), self._looking():
                return sum(_used_bytes(f"{task}/root/{folder}") for folder in ("tmp", "dev/shm"))
        return 0

    def unlinked_bytes(self, folder: str, inside: str) -> int:
        """In the files that it has removed from a folder, which it calls `inside`, and still holds.

        Nothing shows the size of one that is only mapped, or is on its way through a socket. So
        when the drive runs low, a process that may have one is held to all that the drive has lost.
        """
        everything = self._holdings.values()

        def within(files: Iterable[dict[int, tuple[str, int]]]) -> dict[int, int]:
            found = (item for each in files for item in each.items())
            return {inode: size for inode, (path, size) in found if path.startswith(f"{inside}/")}

        seen = sum(within(each.unlinked for each in everything).values())
        free = LOW_BYTES
        with suppress(FileNotFoundError):
            free = shutil.disk_usage(folder).free
        most_free = self._most_free[folder] = max(free, self._most_free.get(folder, 0))
        can_send = self._enclosure.namespaces and any(each.sockets for each in everything)
        if free < LOW_BYTES and (can_send or within(each.mapped_files for each in everything)):
            return max(seen, most_free - free)
        return seen

    def _looking(self) -> AbstractContextManager[None]:
        return nullcontext() if self._user is None else procfs.looking_as(self._user)

    def _look_into(self, memories: dict[str, dict[bytes, int]]) -> bool:
        """True if a living process does not allow it."""
        self._holdings = {task: self._holdings.get(task) or Holdings() for task in memories}
        hiding = False
        for task, kb in memories.items():
            try:
                self._holdings[task].update(task, kb.get(b"Size", 0) - kb.get(b"Data", 0))
            except (FileNotFoundError, ProcessLookupError):
                continue
            except OSError as error:
                if error.errno in _OF_THE_HOST:
                    raise
                hiding = hiding or bool(_memory_kb(task))
        return hiding

    def _shared_map_bytes(self) -> int:
        """Unmapping a part of one frees nothing, so what is mapped is only the least they hold."""
        maps = (item for each in self._holdings.values() for item in each.maps.items())
        sizes = dict(sorted(maps)).values()
        if not (sizes and self._enclosure.confined):
            return sum(sizes)
        if group := self._enclosure.group:
            return max(sum(sizes), group.shared_bytes() - self.scratch_bytes(sum(sizes)))
        return SHARED_MAP_BYTES * len(sizes)

    def _buffer_bytes(self) -> int:
        everything = self._holdings.values()
        pipes = {inode: size for each in everything for inode, size in each.pipes.items()}
        buffers = len(set().union(*(each.sockets for each in everything))) * holdings.socket_bytes()
        if self._enclosure.namespaces and self._holdings:
            buffers = max(buffers, holdings.network_bytes(next(iter(self._holdings))))
        return sum(pipes.values()) + buffers


def _lists_children() -> bool:
    return os.path.exists("/proc/thread-self/children")


def _children(pid: int, tasks: list[str], families: dict[int, list[int]] | None) -> list[int]:
    if families is not None:
        return families.get(pid, [])
    return [int(child) for task in tasks for child in read(f"{task}/children").split()]


def _queued_ns(task: str) -> int:
    return int((read(f"{task}/schedstat") or b"0 0").split()[1])


def _memory_kb(task: str) -> dict[bytes, int]:
    return {name: int(kb) for name, kb in _MEMORY.findall(read(f"{task}/status"))}


def _resident_bytes(kb: dict[bytes, int]) -> int:
    return 1024 * (kb.get(b"RSS", 0) + kb.get(b"Swap", 0))


def _share_bytes(task: str) -> int:
    shares = _SHARE.findall(read(f"{task}/smaps_rollup"))
    return 1024 * sum(map(int, shares)) or _resident_bytes(_memory_kb(task))


def _used_bytes(file_system: str) -> int:
    status = os.statvfs(file_system)
    names = status.f_files - status.f_ffree
    return (status.f_blocks - status.f_bfree) * status.f_frsize + _NAME_BYTES * names


def _is_running(task: str) -> bool:
    return procfs.stat_of(task)[:1] in _RUNNING


def _cpu_s(pid: int) -> float:
    """The clock of clock_getcpuclockid(3): exact, and it includes threads that have ended."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        raise ProcessLookupError from None
