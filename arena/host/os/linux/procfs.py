"""Reading /proc, where a process can go at any moment, and where a kernel may lack a file."""

import ctypes
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import contextmanager

GONE = (FileNotFoundError, ProcessLookupError, PermissionError)

# Each is looked for on its own, since a kernel may lack any.
_MEMORY = re.compile(rb"\n(?:Vm|Rss)(HWM|RSS|Swap|PTE|Size|Data|Shmem):\s*(\d+)")
_CORES = re.compile(rb"\ncpu(\d+)((?: \d+){8})")
_CAP_SYS_PTRACE = 19
_PR_GET_SECUREBITS, _PR_SET_SECUREBITS, _KEEP_ON_SETUID = 27, 28, 4


def read(path: str) -> bytes:
    """A short file; nothing if it has gone."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 65536)
        finally:
            os.close(descriptor)
    except GONE:
        return b""


def lines_of(path: str) -> list[str]:
    """A file that may be longer than the page that one read gives."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).split("\n")[:-1]
    except GONE:
        return []


def stat_of(task: str) -> list[bytes]:
    """The fields after the name, which may hold anything."""
    return read(f"{task}/stat").rpartition(b")")[2].split()


def ran_and_queued_ns(task: str) -> tuple[int, int]:
    """Returns how long a task has run, and how long it has waited for a core."""
    ran, queued, _ = (read(f"{task}/schedstat") or b"0 0 0").split()
    return int(ran), int(queued)


def memory_kb(task: str) -> dict[bytes, int]:
    """Nothing for one that has ended."""
    return {name: int(kb) for name, kb in _MEMORY.findall(read(f"{task}/status"))}


def descriptors_of(task: str) -> int:
    """How many it has open. Before Linux 6.2 this is always 0."""
    try:
        return os.stat(f"{task}/fd").st_size
    except GONE:
        return 0


def children_of_all() -> dict[int, list[int]]:
    """Slow: for a kernel whose tasks don't list their children."""
    children = defaultdict(list)
    for pid in filter(str.isdigit, os.listdir("/proc")):
        if fields := stat_of(f"/proc/{pid}"):
            children[int(fields[1])].append(int(pid))
    return children


def kills_for_memory() -> int:
    """Processes that the kernel has ended for lack of memory, since the machine started."""
    return int(dict(map(str.split, lines_of("/proc/vmstat"))).get("oom_kill", 0))


def tasks_on_the_machine() -> int:
    found = re.search(rb"/(\d+)", read("/proc/loadavg"))
    return int(found[1]) if found else 0


def newest_task() -> int:
    """The id that was last given to a process or thread; 0 if that is not shown."""
    found = re.search(rb"(\d+)\n", read("/proc/loadavg"))
    return int(found[1]) if found else 0


def core_ticks(cores: Set[int]) -> tuple[int, int]:
    """How long these cores have worked, and how long a hypervisor has kept them from it."""
    worked = stolen = 0
    for core, counts in _CORES.findall(read("/proc/stat")):
        if int(core) in cores:
            user, nice, system, _, _, irq, softirq, steal = map(int, counts.split())
            worked += user + nice + system + irq + softirq
            stolen += steal
    return worked, stolen


def sees_other_users() -> bool:
    """In Docker, even root can't look into another user's process."""
    found = re.search(rb"CapEff:\s*(\w+)", read("/proc/self/status"))
    return bool(found and int(found[1], 16) >> _CAP_SYS_PTRACE & 1)


@contextmanager
def looking_as(user: int) -> Iterator[None]:
    """For root: this thread opens files as that user meanwhile, and keeps its capabilities."""
    libc = ctypes.CDLL(None)
    before = libc.prctl(_PR_GET_SECUREBITS)
    libc.prctl(_PR_SET_SECUREBITS, ctypes.c_ulong(before | _KEEP_ON_SETUID))
    group, own = libc.setfsgid(user), libc.setfsuid(user)
    try:
        yield
    finally:
        libc.setfsuid(own)
        libc.setfsgid(group)
        libc.prctl(_PR_SET_SECUREBITS, ctypes.c_ulong(before))
