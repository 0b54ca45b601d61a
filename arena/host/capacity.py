"""Work out whether this machine can give bots their `limits`, and for how many games at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena.common.guards import Gaps, Guard
from arena.common.limits import MB, Limits
from arena.common.text import join_words, one_line
from arena.host.os import disk_usage, raise_fd_limit, resource_limits, usable_cores

# Tasks (processes and threads) that a bot's sandbox, a worker and the runner need themselves.
SANDBOX_TASKS = 2
_WORKER_TASKS = 4
_RUNNER_TASKS = 16
_ARENA_MB = 128
# A bot's moves in a long game to 100 points.
_MAX_MOVES = 16 * 13
# Java, Node and Go reserve about this much address space that they never use.
_RESERVED_MB = 4096
# Idle bot processes may use this share of the free memory.
_IDLE_MEMORY_SHARE = 0.3
_MAX_IDLE_PROCESSES = 512


class IdleBudget(NamedTuple):
    """The total resources that one worker's idle bot processes may use between games."""

    memory_bytes: int
    processes: int
    tasks: int
    cpu_s: float
    """The most CPU time a reused process may have used, so `ulimit -t` still allows a game."""


def count_workers(requested: int | None, limits: Limits) -> int:
    """Return how many workers to use. By default each gets a core, and one bot's full memory."""
    total_mb = resource_limits.memory_bytes()[0] // MB
    # If the memory limit exceeds the machine's memory, estimate with the default limit.
    each_mb = _ARENA_MB + (limits if limits.memory_mb < total_mb else Limits()).memory_mb
    workers = requested or min(usable_cores(), total_mb // each_mb)
    return max(1, min(workers, max_parallel_games(limits), resource_limits.MAX_WORKERS))


def max_parallel_games(limits: Limits) -> int:
    """Return how many games can run at once, if every bot starts all the threads that it may."""
    return _tasks_left() // _tasks_per_game(limits)


def idle_budget(limits: Limits, workers: int) -> IdleBudget:
    return IdleBudget(
        int(resource_limits.memory_bytes()[1] * _IDLE_MEMORY_SHARE / workers),
        min(_MAX_IDLE_PROCESSES, (raise_fd_limit() - 64) // 3),
        max(0, _tasks_left() // workers - _tasks_per_game(limits)),
        resource_limits.hard_limit("cpu_s") - _cpu_per_game_s(limits),
    )


def find_gaps(limits: Limits, probe_tasks: int, folder: Path, unreadable: Sequence[str]) -> Gaps:
    """Return the capacity guards that this machine fails. Bots are built in `folder`."""
    gaps: dict[str, str] = {Guard.ROOM: find_shortage(limits)}
    if not gaps[Guard.ROOM] and probe_tasks < limits.processes:
        gaps[Guard.ROOM] = (
            f"A probe process got only {probe_tasks:,} of the {limits.processes:,} processes and "
            "threads that a bot may run. Close other programs, or lower limits.processes."
        )
    if (memory_mb := resource_limits.memory_bytes()[0] // MB) < limits.memory_mb + _ARENA_MB:
        gaps[Guard.ROOM_IN_MEMORY] = (
            f"This machine or container has {memory_mb:,} MB of memory, so a bot can't have its "
            f"{limits.memory_mb:,} MB (limits.memory_mb). Give it more, or lower that limit."
        )
    if (stack_mb := round(resource_limits.hard_limit("stack") / MB)) < limits.stack_mb:
        gaps[Guard.STACK] = (
            f"This shell allows a stack of only {stack_mb} MB, so bots don't get their "
            f"{limits.stack_mb} MB (limits.stack_mb). Use a shell where `ulimit -Hs` is higher, or "
            "lower that limit."
        )
    if not disk_usage.can_run_programs(str(folder)):
        gaps[Guard.PROGRAMS] = (
            f"{one_line(str(folder))} is on a drive that is mounted `noexec`, so no compiled bot "
            "can start. Choose another drive, with --out for a run and with TMPDIR otherwise."
        )
    if unreadable:
        gaps[Guard.PACKAGES] = (
            "Under root, bots run as users of their own, who can't read "
            f"{join_words([*map(one_line, unreadable)], 3)}. Open that to others with "
            "`chmod -R o+rX`."
        )
    return gaps


def find_shortage(limits: Limits) -> str:
    """Describe a shortage that would make honest bots forfeit, if one is known without a probe."""
    return _task_shortage(limits) or _ulimit_shortage(limits)


def _tasks_left() -> int:
    return min(resource_limits.tasks_left()) - _RUNNER_TASKS


def _tasks_per_game(limits: Limits) -> int:
    return 4 * (limits.processes + SANDBOX_TASKS) + _WORKER_TASKS


def _cpu_per_game_s(limits: Limits) -> float:
    once_ms = limits.startup_ms + limits.bank_ms + limits.out_of_turn_ms
    return (once_ms + _MAX_MOVES * limits.move_ms) / 1000


def _task_shortage(limits: Limits) -> str:
    if max_parallel_games(limits) >= 1:
        return ""
    user, container = resource_limits.tasks_left()
    who = "`ulimit -u`" if user <= container else "The container's limit (pids.max)"
    needed = _tasks_per_game(limits) + _RUNNER_TASKS
    return (
        f"{who} leaves room for {max(0, min(user, container)):,} processes and threads, and a "
        f"game needs {needed:,}, since each bot may run {limits.processes:,}. Raise it, or "
        "lower limits.processes."
    )


def _ulimit_shortage(limits: Limits) -> str:
    # Each thread reserves a whole stack.
    data_mb = limits.memory_mb + limits.processes * limits.stack_mb
    lower = "limits.memory_mb, processes or stack_mb"
    for flag, name, fixed_mb, own_mb, purpose, keys in (
        ("-v", "addresses", _RESERVED_MB, data_mb, "reserve", lower),
        ("-d", "data", 0, data_mb, "reserve", lower),
        ("-f", "file", 0, limits.scratch_mb, "write", "limits.scratch_mb"),
    ):
        if (cap := resource_limits.hard_limit(name)) < (fixed_mb + own_mb) * MB:
            can_lower = cap > (fixed_mb + _ARENA_MB) * MB or not fixed_mb
            advice = f", or lower {keys}" if can_lower else ""
            return (
                f"`ulimit {flag}` allows {cap // MB:,} MB, and a bot within its limits may "
                f"{purpose} {fixed_mb + own_mb:,} MB. Use a shell where it is higher{advice}."
            )
    if (cap_s := resource_limits.hard_limit("cpu_s")) < (game_s := _cpu_per_game_s(limits)):
        return (
            f"`ulimit -t` allows {cap_s:,} s of CPU, and a bot may use {game_s:,.0f} s in a game. "
            "Use a shell where it is higher, or lower limits.move_ms."
        )
    return ""
