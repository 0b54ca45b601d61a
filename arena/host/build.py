"""Run an entry's build step under limits, and check whether a command can start."""

import os
import posixpath
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import structs

from arena.common.errors import HostError
from arena.common.faults import Forfeit
from arena.common.limits import MB, Limits
from arena.entries import contents
from arena.entries.contents import BrokenEntry
from arena.host.clock import Clock
from arena.host.os import Usage, disk_usage, find_program, reset_modes, usable_cores
from arena.host.process import Process, ProcessManager
from arena.host.sandbox import Launch, Program, Sandbox
from arena.host.watchdog import Watchdog

_TICK_S = 0.1
_MAX_NAME_BYTES = 255
# Minimum limits for a build, since compilers need more memory and disk than bots.
_MIN_MEMORY_MB = 2048
_MIN_SCRATCH_MB = 512
# During a build, folders count as files too.
_MAX_USAGE = disk_usage.DiskUsage(contents.MAX_BYTES, 2 * contents.MAX_FILES)


class BuildFailed(BrokenEntry):
    """A build ended with an error, exceeded a limit, or left files that are not allowed."""


def widen_limits(limits: Limits) -> Limits:
    # Only Linux keeps a build to one core. Elsewhere a compiler starts threads for each.
    cores = 1 if sys.platform == "linux" else usable_cores()
    return limits._replace(
        memory_mb=max(limits.memory_mb, _MIN_MEMORY_MB),
        scratch_mb=max(limits.scratch_mb, _MIN_SCRATCH_MB),
        processes=max(limits.processes, Limits().processes * cores),
    )


def build(
    name: str,
    program: Program,
    limits: Limits,
    sandbox: Sandbox,
    manager: ProcessManager,
    on_wait: Callable[[], None],
) -> None:
    """Build in place, and validate the resulting files. `name` begins the error message."""
    folder, user = Path(program.folder), sandbox.new_user()
    reset_modes(folder, user)
    launch = sandbox.wrap(
        user, structs.replace(program, stdout_to_stderr=True), limits, writable=True
    )
    process = manager.start(launch)
    try:
        process.child.close_stdin()
        problem = _supervise(process, launch, limits, on_wait)
    except Forfeit as forfeit:
        problem = forfeit.message
    finally:
        manager.kill(process)
        # Wait, or a surviving process could swap a file for a symlink while modes are reset.
        manager.wait_for_killed()
        reset_modes(folder, None if user is None else 0)
    if problem:
        if shutil.disk_usage(folder).free < MB:
            raise HostError("The disk is full. Free some space, then run the same command again.")
        first, *words = program.command
        globbed = any("*" in word for word in words) and "sh" not in os.path.basename(first)
        hint = " No shell expands * here; for that, write sh -c '...'." if globbed else ""
        raise BuildFailed(f"{name} {problem}{hint}", process.output.last_lines())
    try:
        contents.list_folder(folder)
    except BrokenEntry as error:
        raise BuildFailed(f"after the build, {error}") from None


def _supervise(
    process: Process, launch: Launch, limits: Limits, on_wait: Callable[[], None]
) -> str | None:
    """Wait for the build to end, and return what went wrong, if anything did."""
    watchdog = Watchdog(process.meter, process.isolation, limits)
    clock = Clock(limits.build_ms / 1000, Usage())
    ended = False
    while not ended:
        on_wait()
        until = time.monotonic() + _TICK_S
        while not (ended := process.has_ended()) and time.monotonic() < until:
            process.read(10)  # This logs stderr, which has all of a build's output.
        clock.tick(watchdog.inspect(), _TICK_S)
        if not ended and (clock.out_of_time or clock.past_deadline):
            return f"did not end within {limits.build_ms} ms (limits.build_ms)."
        size, file_count = disk_usage.measure(launch.program.folder, _MAX_USAGE)
        size += process.meter.unlinked_bytes(launch.program.folder, launch.folder_inside)
        if file_count > _MAX_USAGE.file_count:
            return f"exceeded the limit of {contents.MAX_FILES:,} files."
        if size == sys.maxsize:
            return "made a folder that can't be listed, or that lies too deep."
        if size > _MAX_USAGE.size:
            return f"exceeded the limit of {_MAX_USAGE.size // MB} MB in its folder."
    if not process.child.exit_code():
        return None
    process.raise_if_oom_killed()
    return process.describe_exit().message


def add_exe_alias(command: Sequence[str], folder: Path) -> None:
    """Outside Windows, copy a built `bot` to `bot.exe` if the command names that file.

    Windows compilers turn `-o bot` into bot.exe, so entries written on Windows run that name.
    """
    exe_path = posixpath.normpath(command[0])
    if sys.platform == "win32" or not exe_path.endswith(".exe"):
        return
    members = {member.path: member for member in contents.list_folder(folder)}
    built, stale = members.get(exe_path.removesuffix(".exe")), members.get(exe_path)
    missing = not os.path.lexists(folder / exe_path) or (stale and stale.head().startswith(b"MZ"))
    # Skip the copy if `built` is a dangling symlink, or if adding .exe makes the name too long.
    fits = len(os.fsencode(posixpath.basename(exe_path))) <= _MAX_NAME_BYTES
    if built and built.executable and os.path.isfile(folder / built.path) and fits and missing:
        (folder / exe_path).unlink(missing_ok=True)
        shutil.copy(folder / built.path, folder / exe_path)


def can_start(program: Program, sandbox: Sandbox) -> bool:
    return bool(find_program(program.command[0], program.folder, sandbox.path_variable))
