"""List the guards: the protections that arena tests before a run, and that reports show."""

from collections.abc import Mapping
from enum import StrEnum


class Guard(StrEnum):
    """A protection that the sandbox or the machine gives. Runs store these values."""

    FILES = "files"
    NETWORK = "network"
    OTHER_PROCESSES = "other processes"
    CHILDREN = "children"
    SYSTEM_CALLS = "system calls"
    NOT_ROOT = "not root"
    SCRATCH = "scratch space"
    CPU_TIME = "CPU time"
    MEMORY = "memory"
    PROCESSES = "process count"
    BUSY_CORE = "busy core"
    OWN_TMP = "own /tmp"
    FORK_BOMB = "fork bomb"
    MEMORY_SPIKE = "memory spike"
    ROOM = "room for limits"
    ROOM_IN_MEMORY = "room in memory"
    STACK = "stack"
    PROGRAMS = "compiled bots"
    PACKAGES = "packages"


MEASUREMENT_GUARDS = frozenset({Guard.CPU_TIME, Guard.MEMORY, Guard.PROCESSES, Guard.BUSY_CORE})
"""The guards that measure a bot, which need no sandbox."""
CAPACITY_GUARDS = frozenset(
    {Guard.ROOM, Guard.ROOM_IN_MEMORY, Guard.STACK, Guard.PROGRAMS, Guard.PACKAGES}
)
"""The guards that ensure that the machine can give a bot all that its limits allow."""
REQUIRED: dict[str, str] = {
    Guard.FILES: "A bot reads only what it is shown, and writes only to its scratch space",
    Guard.NETWORK: "A bot has no network",
    Guard.OTHER_PROCESSES: "A bot can't see or signal other processes",
    Guard.CHILDREN: "All of a bot's processes are found, and end with it",
    Guard.SYSTEM_CALLS: "A bot stays on its core, and risky system calls are refused",
    Guard.NOT_ROOT: "No bot runs as root",
    Guard.SCRATCH: "Scratch space is private, and is measured",
    Guard.CPU_TIME: "CPU time is measured, children's too",
    Guard.MEMORY: "Memory is measured, also in children, shared maps and sockets",
    Guard.PROCESSES: "Processes and threads are counted",
}
"""The guards that `sandbox: required` demands, each with its description."""
DESCRIPTIONS = REQUIRED | {
    Guard.BUSY_CORE: "Waiting for a busy core is not charged",
    Guard.OWN_TMP: "A bot can write to /tmp and /dev/shm under those names",
    Guard.FORK_BOMB: "The kernel stops a fork bomb before other bots feel it",
    Guard.MEMORY_SPIKE: "The kernel stops a spike of memory between two samples",
    Guard.ROOM: "The machine's own limits leave bots all of theirs",
    Guard.ROOM_IN_MEMORY: "The machine has the memory that a bot may use",
    Guard.STACK: "A bot gets the stated stack",
    Guard.PROGRAMS: "Programs can start from the folder that bots are built in",
    Guard.PACKAGES: "Bots can read the packages of their Python",
}

Gaps = Mapping[str, str]
"""Maps each guard to the reason why it is missing, or to "" if it works."""


def summarize(sandbox: str, gaps: Gaps) -> str:
    proved = ", ".join(guard for guard, gap in gaps.items() if not gap)
    absent = ", ".join(guard for guard, gap in gaps.items() if gap)
    rest = f" Not here: {absent} (`arena doctor` says why)." if absent else ""
    return f"Sandbox: {sandbox}. Proved: {proved}.{rest}"


def describe_missing(gaps: Gaps) -> str:
    """Explain which required guards are missing, or return "" if none is."""
    groups = group_by_reason({guard: gaps.get(guard, "") for guard in REQUIRED})
    return " ".join(
        f"{'The guard' if len(names) == 1 else 'Each of the guards'} `{'`, `'.join(names)}` is "
        f"missing. {reason}"
        for reason, names in groups.items()
    )


def group_by_reason(gaps: Gaps) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for guard, gap in gaps.items():
        if gap:
            grouped.setdefault(gap, []).append(guard)
    return grouped
