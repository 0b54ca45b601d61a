"""Read /proc, tolerating processes that vanish and files that some kernels don't provide."""

import ctypes
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import contextmanager

GONE = (FileNotFoundError, ProcessLookupError, PermissionError)

# Match each field separately, since any of them may be missing on some kernels.
_MEMORY = re.compile(rb"\n(?:Vm|Rss)(HWM|RSS|Swap|PTE|Size|Data|Shmem):\s*(\d+)")
_CORES = re.compile(rb"\ncpu(\d+)((?: \d+){8})")
_CAP_SYS_PTRACE = 19
_PR_GET_SECUREBITS, _PR_SET_SECUREBITS, _KEEP_ON_SETUID = 27, 28, 4


def read(path: str) -> bytes:
    """Read a short file. Return b"" if it is missing or can't be accessed."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 65536)
        finally:
            os.close(descriptor)
    except GONE:
        return b""


def read_lines(path: str) -> list[str]:
    """Read the lines of a file that may be longer than the one page that a single read gives."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).split("\n")[:-1]
    except GONE:
        return []


def read_stat(task: str) -> list[bytes]:
    """Return the fields of a task's `stat` after its name, which may contain any character."""
    return read(f"{task}/stat").rpartition(b")")[2].split()


def ran_and_queued_ns(task: str) -> tuple[int, int]:
    """Return how long a task has run, and how long it has waited for a core."""
    ran, queued, _ = (read(f"{task}/schedstat") or b"0 0 0").split()
    return int(ran), int(queued)


def memory_kb(task: str) -> dict[bytes, int]:
    """Return a task's memory figures by name, or {} if it has ended."""
    return {name: int(kb) for name, kb in _MEMORY.findall(read(f"{task}/status"))}


def count_descriptors(task: str) -> int:
    """Count a task's open descriptors. Before Linux 6.2 this is always 0."""
    try:
        return os.stat(f"{task}/fd").st_size
    except GONE:
        return 0


def children_by_parent() -> dict[int, list[int]]:
    """Map every process to its children: a slow fallback for kernels with no `children` file."""
    children = defaultdict(list)
    for pid in filter(str.isdigit, os.listdir("/proc")):
        if fields := read_stat(f"/proc/{pid}"):
            children[int(fields[1])].append(int(pid))
    return children


def count_oom_kills() -> int:
    """Count the OOM kills since boot."""
    return int(dict(map(str.split, read_lines("/proc/vmstat"))).get("oom_kill", 0))


def count_all_tasks() -> int:
    match = re.search(rb"/(\d+)", read("/proc/loadavg"))
    return int(match[1]) if match else 0


def newest_task_id() -> int:
    """Return the most recently assigned process or thread id, or 0 if it is unavailable."""
    match = re.search(rb"(\d+)\n", read("/proc/loadavg"))
    return int(match[1]) if match else 0


def core_ticks(cores: Set[int]) -> tuple[int, int]:
    """Return these cores' busy time and hypervisor steal time, in clock ticks."""
    worked = stolen = 0
    for core, counts in _CORES.findall(read("/proc/stat")):
        if int(core) in cores:
            user, nice, system, _, _, irq, softirq, steal = map(int, counts.split())
            worked += user + nice + system + irq + softirq
            stolen += steal
    return worked, stolen


def can_inspect_other_users() -> bool:
    """Return whether this process can inspect those of other users. In Docker even root can't."""
    match = re.search(rb"CapEff:\s*(\w+)", read("/proc/self/status"))
    return bool(match and int(match[1], 16) >> _CAP_SYS_PTRACE & 1)


@contextmanager
def opening_files_as(user: int) -> Iterator[None]:
    """Temporarily make this root thread open files as `user`, keeping its capabilities."""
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
