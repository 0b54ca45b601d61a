"""Define the types that describe a process tree: its isolation, and the resources it has used."""

import sys
from typing import NamedTuple

from arena.common.limits import MB

if sys.platform == "win32":
    from arena.host.os.windows.jobs import JobObject as Group
else:
    from arena.host.os.linux.cgroups import ControlGroup as Group

SHARED_MAP_BYTES = 16 * MB
"""The largest shared map in a sandbox with no control group, where every map is charged this."""


class Isolation(NamedTuple):
    """The way in which a sandbox has isolated a process tree. The default is no isolation."""

    wrappers: int = 0
    """The number of levels at the top of the tree that are the sandbox's own processes."""
    namespaces: bool = False
    """Whether the tree has a /tmp, a /dev/shm and a network of its own."""
    scratch: str = ""
    """The folder that replaces /tmp in a sandbox with no namespaces."""
    user: int | None = None
    group: Group | None = None
    """The control group or Windows job in which the kernel counts and limits the tree."""
    spare_tasks: int = 0
    """The number of threads that the OS may add, which can't be distinguished from the bot's."""

    @property
    def confined(self) -> bool:
        return self.wrappers > 0


class Usage(NamedTuple):
    """One sample of the resources that a process and all its descendants use."""

    cpu_s: float = 0.0
    """CPU time since the start. It never falls, even when a child ends."""
    queued_s: float = 0.0
    """Time spent ready to run while the core was busy, since the start."""
    runnable: bool = False
    tasks: int = 0
    """The number of processes and threads."""
    resident_bytes: int = 0
    """Resident memory, in which a page counts once for each process that shares it."""
    peak_bytes: int = 0
    """The highest resident memory that any one process has had."""
    non_resident_bytes: int = 0
    """Memory in shared maps, buffers and page tables, which no process shows as resident."""
    uninspectable: bool = False
    """Whether arena was unable to inspect one of the processes."""
    opaque_maps: int = 0
    """The number of shared maps of unknown size. Each adds `SHARED_MAP_BYTES` of memory."""
    core_worked_s: float = 0.0
    """The core's total busy time since the start."""
    core_stolen_s: float = 0.0
    """The core's hypervisor steal time since the start."""
    cpu_step_s: float = 0.0
    """The resolution of the system's CPU time accounting, or 0 if it is exact."""
    cpu_since_sample_s: float = 0.0
    """CPU time used since the previous sample by those of its processes that still exist."""


class CpuTimeTracker:
    """A running total of a tree's CPU time, including that of processes that have ended."""

    def __init__(self) -> None:
        self.by_pid: dict[int, float] = {}
        self._just_gone: dict[int, float] = {}
        self._gone_s = 0.0
        self._reaped_s = 0.0

    def growth_s(self, by_pid: dict[int, float]) -> float:
        """Return the CPU time that the known processes have used since the last `total`."""
        return sum(by_pid.get(pid, known_s) - known_s for pid, known_s in self.by_pid.items())

    def total(self, by_pid: dict[int, float], reaped_s: float) -> float:
        # A sample can miss a live process while it is reparented. Don't count that process twice.
        self._gone_s -= sum(cpu for pid, cpu in self._just_gone.items() if pid in by_pid)
        self._just_gone = {pid: cpu for pid, cpu in self.by_pid.items() if pid not in by_pid}
        self._gone_s += sum(self._just_gone.values())
        # The kernel's count for ended children misses those that nobody waited for, and ours
        # misses those that lived between two samples. Each is a lower bound.
        self._reaped_s = max(self._reaped_s, reaped_s)
        self.by_pid = by_pid
        return sum(by_pid.values()) + max(self._gone_s, self._reaped_s)
