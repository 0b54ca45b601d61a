"""Whether this machine can give bots what `limits` promise, and to how many at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena.common.guards import Gaps, Guard
from arena.common.limits import MB, Limits
from arena.common.text import listing, one_line
from arena.host.os import claim_descriptors, disk_usage, resource_limits, usable_cores

# A sandbox's own processes, and those of a worker and of the runner.
TASKS_AROUND_A_BOT = 2
_TASKS_OF_A_WORKER = 4
_TASKS_OF_THE_RUNNER = 16
_OWN_MB = 128
# In a game to 100.
_MOST_MOVES = 16 * 13
# Java, Node and Go reserve about this much that they never use.
_RESERVED_MB = 4096
# Processes that wait for their next game may hold this share of the memory that is free.
_IDLE_MEMORY_SHARE = 0.3
_MOST_IDLE_PROCESSES = 512


class IdleRoom(NamedTuple):
    """What the processes that wait for their next game may hold, for each worker."""

    memory_bytes: int
    processes: int
    tasks: int
    cpu_s: float
    """What one may have used so far, so that `ulimit -t` leaves it enough for another game."""


def workers(asked: int | None, limits: Limits) -> int:
    """By default, each has a core, and the memory for one bot that uses all it may."""
    total_mb = resource_limits.memory_bytes()[0] // MB
    # A limit that no bot can reach says nothing about what bots use.
    each_mb = _OWN_MB + (limits if limits.memory_mb < total_mb else Limits()).memory_mb
    wanted = asked or min(usable_cores(), total_mb // each_mb)
    return max(1, min(wanted, tables(limits), resource_limits.MOST_WORKERS))


def tables(limits: Limits) -> int:
    """How many games can go on at once, if every bot runs all the threads that it may."""
    return _tasks_left() // _tasks_of_a_table(limits)


def idle_room(limits: Limits, workers: int) -> IdleRoom:
    return IdleRoom(
        int(resource_limits.memory_bytes()[1] * _IDLE_MEMORY_SHARE / workers),
        min(_MOST_IDLE_PROCESSES, (claim_descriptors() - 64) // 3),
        max(0, _tasks_left() // workers - _tasks_of_a_table(limits)),
        resource_limits.ceiling("cpu_s") - _cpu_of_a_game_s(limits),
    )


def gaps(limits: Limits, trial_tasks: int, folder: Path, closed: Sequence[str]) -> Gaps:
    """Bots are built in `folder`, and can't read the packages that are `closed`."""
    found: dict[str, str] = {Guard.ROOM: lack_of_room(limits) or _cut_short(limits, trial_tasks)}
    if (memory_mb := resource_limits.memory_bytes()[0] // MB) < limits.memory_mb + _OWN_MB:
        found[Guard.ROOM_IN_MEMORY] = (
            f"This machine or container has {memory_mb:,} MB of memory, so a bot can't have its "
            f"{limits.memory_mb:,} MB (limits.memory_mb). Give it more, or lower that limit."
        )
    if (stack_mb := round(resource_limits.ceiling("stack") / MB)) < limits.stack_mb:
        found[Guard.STACK] = (
            f"This shell allows a stack of only {stack_mb} MB, so bots don't get their "
            f"{limits.stack_mb} MB (limits.stack_mb). Use a shell where `ulimit -Hs` is higher, or "
            "lower that limit."
        )
    if not disk_usage.can_run_programs(str(folder)):
        found[Guard.PROGRAMS] = (
            f"{one_line(str(folder))} is on a drive that is mounted `noexec`, so no compiled bot "
            "can start. Choose another drive, with --out for a run and with TMPDIR otherwise."
        )
    if closed:
        found[Guard.PACKAGES] = (
            "Under root, bots run as users of their own, who can't read "
            f"{listing([*map(one_line, closed)], 3)}. Open that to others with `chmod -R o+rX`."
        )
    return found


def lack_of_room(limits: Limits) -> str:
    """What would make honest bots forfeit, as far as that is known with no trial."""
    return _too_few_tasks(limits) or _low_ceiling(limits)


def _tasks_left() -> int:
    return (
        min(resource_limits.tasks_left_to_user(), resource_limits.tasks_left_to_container())
        - _TASKS_OF_THE_RUNNER
    )


def _tasks_of_a_table(limits: Limits) -> int:
    return 4 * (limits.processes + TASKS_AROUND_A_BOT) + _TASKS_OF_A_WORKER


def _cpu_of_a_game_s(limits: Limits) -> float:
    once_ms = limits.startup_ms + limits.bank_ms + limits.out_of_turn_ms
    return (once_ms + _MOST_MOVES * limits.move_ms) / 1000


def _too_few_tasks(limits: Limits) -> str:
    if tables(limits) < 1:
        user, container = (
            resource_limits.tasks_left_to_user(),
            resource_limits.tasks_left_to_container(),
        )
        who = "`ulimit -u`" if user <= container else "The container's limit (pids.max)"
        needed = _tasks_of_a_table(limits) + _TASKS_OF_THE_RUNNER
        return (
            f"{who} leaves room for {max(0, min(user, container)):,} processes and threads, and a "
            f"game needs {needed:,}, since each bot may run {limits.processes:,}. Raise it, or "
            "lower limits.processes."
        )
    return ""


def _cut_short(limits: Limits, trial_tasks: int) -> str:
    if trial_tasks < limits.processes:
        return (
            f"A trial process got only {trial_tasks:,} of the {limits.processes:,} processes and "
            "threads that a bot may run. Close other programs, or lower limits.processes."
        )
    return ""


def _low_ceiling(limits: Limits) -> str:
    # Each thread reserves a whole stack.
    data_mb = limits.memory_mb + limits.processes * limits.stack_mb
    lower = "limits.memory_mb, processes or stack_mb"
    for flag, most, fixed_mb, own_mb, purpose, keys in (
        ("-v", resource_limits.ceiling("addresses"), _RESERVED_MB, data_mb, "reserve", lower),
        ("-d", resource_limits.ceiling("data"), 0, data_mb, "reserve", lower),
        ("-f", resource_limits.ceiling("file"), 0, limits.scratch_mb, "write", "limits.scratch_mb"),
    ):
        if most < (fixed_mb + own_mb) * MB:
            way_out = (
                f", or lower {keys}" if most > (fixed_mb + _OWN_MB) * MB or not fixed_mb else ""
            )
            return (
                f"`ulimit {flag}` allows {most // MB:,} MB, and a bot within its limits may "
                f"{purpose} {fixed_mb + own_mb:,} MB. Use a shell where it is higher{way_out}."
            )
    if resource_limits.ceiling("cpu_s") < _cpu_of_a_game_s(limits):
        return (
            f"`ulimit -t` allows {resource_limits.ceiling('cpu_s'):,} s of CPU, and a bot may use "
            f"{_cpu_of_a_game_s(limits):,.0f} s in a game. Use a shell where it is higher, or "
            "lower limits.move_ms."
        )
    return ""
