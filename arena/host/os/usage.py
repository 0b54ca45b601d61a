"""What a process and all its descendants have used."""

import sys
from typing import NamedTuple

from arena.common.limits import MB

if sys.platform == "win32":
    from arena.host.os.windows.jobs import JobObject as Group
else:
    from arena.host.os.linux.cgroups import ControlGroup as Group

SHARED_MAP_BYTES = 16 * MB
"""In a sandbox with no control group: the most for a shared map, and what each counts as."""


class Enclosure(NamedTuple):
    """What a sandbox has put around a process tree. The default is nothing."""

    wrappers: int = 0
    """The levels at the top of the tree that are the sandbox's."""
    namespaces: bool = False
    """True if it has a /tmp, a /dev/shm and a network of its own."""
    scratch: str = ""
    """Otherwise, the folder that it has for a /tmp."""
    user: int | None = None
    group: Group | None = None
    """In which the system itself counts and caps the tree."""
    spare_tasks: int = 0
    """Threads that the system may add to the tree, and that can't be told from its own."""

    @property
    def confined(self) -> bool:
        return self.wrappers > 0


class Usage(NamedTuple):
    cpu_s: float = 0.0
    """Since the start. Never falls, also when a child ends."""
    queued_s: float = 0.0
    """Time spent ready to run while the core was busy, since the start."""
    runnable: bool = False
    tasks: int = 0
    """Processes and threads."""
    resident_bytes: int = 0
    """Counts a page once for each process that shares it."""
    peak_bytes: int = 0
    """The most that any one process has held."""
    unseen_bytes: int = 0
    """In shared maps, buffers and page tables, which are nobody's resident memory."""
    hiding: bool = False
    """True if a process could not be looked into."""
    opaque_maps: int = 0
    """Shared maps whose content nothing shows. Each is among the unseen bytes at its most."""
    core_worked_s: float = 0.0
    """Time that the core ran anything at all, since the start."""
    core_stolen_s: float = 0.0
    """Time that the core had work, and a hypervisor ran another machine on it, since the start."""
    cpu_step_s: float = 0.0
    """If CPU time is booked only in steps, their size."""
    cpu_since_sample_s: float = 0.0
    """What the processes of the previous sample, if still there, used between it and this one."""


class CpuLedger:
    """Keeps the CPU time of processes that have gone."""

    def __init__(self) -> None:
        self.by_pid: dict[int, float] = {}
        self._just_gone: dict[int, float] = {}
        self._gone_s = 0.0
        self._reaped_s = 0.0

    def growth_s(self, by_pid: dict[int, float]) -> float:
        """Returns what the known processes have used since, given new readings of their times."""
        return sum(by_pid.get(pid, known_s) - known_s for pid, known_s in self.by_pid.items())

    def total(self, by_pid: dict[int, float], reaped_s: float) -> float:
        # A sample can miss a live process while it gets a new parent. That one must count once.
        self._gone_s -= sum(cpu for pid, cpu in self._just_gone.items() if pid in by_pid)
        self._just_gone = {pid: cpu for pid, cpu in self.by_pid.items() if pid not in by_pid}
        self._gone_s += sum(self._just_gone.values())
        # The kernel's count for ended children misses those that nobody waited for, and ours
        # misses those that lived between two samples. Each is a lower bound.
        self._reaped_s = max(self._reaped_s, reaped_s)
        self.by_pid = by_pid
        return sum(by_pid.values()) + max(self._gone_s, self._reaped_s)
