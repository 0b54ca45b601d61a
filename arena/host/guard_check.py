"""Run a probe process in a sandbox, to find which guards and meters work there."""

import os
import re
import shutil
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from msgspec.structs import replace

from arena.common.guards import MEASUREMENT_GUARDS, Gaps, Guard
from arena.common.limits import MB, Limits
from arena.common.text import one_line
from arena.host.os import guard_probe, is_root
from arena.host.os.debugger_input import open_debugger_socket
from arena.host.process import NotStarted, Process, ProcessManager
from arena.host.sandbox import Program, Sandbox, Unavailable

_REPORT_TIMEOUT_S = 60
_EXIT_TIMEOUT_S = 5
_MIN_MEMORY_MB = 256
_REPORT = re.compile(r"probe (\d+\.\d+) (\d{1,9})([a-z\d ]*)\n")
if sys.platform == "win32":
    _METER_FAILED = (
        "The job of a probe process did not show all of it, so a bot can exceed that limit. If "
        "this Python is the Microsoft Store's, install the one from python.org."
    )
    _GUARD_FAILED = "Windows did not enforce it on a probe process."
else:
    _METER_FAILED = (
        "This system did not show it of a probe process. Use a machine with a whole Linux /proc."
    )
    _GUARD_FAILED = "It did not hold for a probe process. Use another machine, or a later Linux."


class GuardReport(NamedTuple):
    holds: dict[Guard, bool]
    """Whether each guard worked, for the guards that a probe can test."""
    tasks: int
    """How many processes and threads the probe could start, up to its limit."""

    @property
    def gaps(self) -> Gaps:
        failed = (guard for guard, holds in self.holds.items() if not holds)
        return {g: _METER_FAILED if g in MEASUREMENT_GUARDS else _GUARD_FAILED for g in failed}


def check_guards(
    sandbox: Sandbox,
    make_program: Callable[[Path, Sequence[str], Limits], Program],
    folder: Path,
    limits: Limits,
) -> GuardReport:
    """Run the probe, with its files in `folder`. Raise Unavailable if it can't run."""
    limits = limits._replace(
        memory_mb=max(limits.memory_mb, _MIN_MEMORY_MB), scratch_mb=max(limits.scratch_mb, 2)
    )
    home, secret = _create_files(folder)
    with (
        ProcessManager() as manager,
        open_debugger_socket() as (_, link),
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener,
    ):
        with suppress(OSError):
            listener.bind(("127.0.0.1", 0))
        threads = max(0, limits.processes - guard_probe.PROCESSES)
        arguments = link, secret, listener.getsockname()[1], os.getpid(), _pid_namespace(), threads
        program = make_program(home, ["python", "probe.py", *map(str, arguments)], limits)
        try:
            process = manager.start(sandbox.launch(replace(program, handles=(link,)), limits))
        except NotStarted as error:
            raise Unavailable(_last_line(error.output)) from None
        cpu_s, started, breaches = _read_report(process)
        tasks = guard_probe.PROCESSES + started
        holds = _check_meters(process, cpu_s, tasks)
        group, pids = process.isolation.group, process.meter.pids
        holds |= {
            Guard.FILES: "files" not in breaches,
            Guard.NETWORK: "network" not in breaches,
            Guard.OTHER_PROCESSES: "others" not in breaches,
            Guard.SYSTEM_CALLS: "calls" not in breaches,
            Guard.NOT_ROOT: "root" not in breaches or not is_root(),
            Guard.OWN_TMP: process.isolation.namespaces and holds[Guard.SCRATCH],
            Guard.MEMORY_SPIKE: bool(group and group.used_bytes() >= guard_probe.ALLOCATED_BYTES),
        }
        if sys.platform == "win32":
            holds[Guard.FORK_BOMB] = bool(group and group.caps_processes())
            # Allow extra processes, since the probe's hidden console is in the Job Object too.
            counted = len(pids) >= guard_probe.PROCESSES
        else:
            holds[Guard.FORK_BOMB] = group.tasks() >= tasks if group else "forks" not in breaches
            counted = len(pids) == guard_probe.PROCESSES
        # On Windows the report ends with the id of the probe's child, which the meter must find.
        all_seen = {int(word) for word in breaches if word.isdigit()} <= set(pids)
        holds[Guard.PROCESSES] &= all_seen
        manager.kill(process)
        holds[Guard.CHILDREN] = all_seen and counted and _wait_for_all(pids)
    return GuardReport(holds, tasks)


def _create_files(folder: Path) -> tuple[Path, Path]:
    """Create the probe's folder, and a file outside it that only a sandbox makes unreadable."""
    home, secret = folder / "probe", folder / "secret"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    shutil.copyfile(guard_probe.__file__, home / "probe.py")
    secret.unlink(missing_ok=True)
    secret.touch()
    for path, mode in ((home, 0o755), (home / "probe.py", 0o644), (secret, 0o644)):
        path.chmod(mode)
    return home, secret


def _pid_namespace() -> str:
    with suppress(OSError):
        return os.readlink("/proc/self/ns/pid")
    return ""


def _read_report(process: Process) -> tuple[float, int, list[str]]:
    """Wait for the probe's report. A Python may print other lines first, as it starts."""
    deadline = time.monotonic() + _REPORT_TIMEOUT_S
    while not (report := _REPORT.search(process.output.text())):
        process.output.add(process.read(20)[0])
        if process.has_ended() or time.monotonic() > deadline:
            code = process.child.exit_code()
            cause = f"no answer in {_REPORT_TIMEOUT_S} s" if code is None else f"exit code {code}"
            raise Unavailable(_last_line(process.output.last_lines() or cause))
    return float(report[1]), int(report[2]), report[3].split()


def _check_meters(process: Process, cpu_s: float, tasks: int) -> dict[Guard, bool]:
    meter, confined = process.meter, process.isolation.confined
    usage = meter.sample()
    if confined and usage.uninspectable:
        raise Unavailable("arena can't look into its bots' processes")
    seen_bytes = min(usage.resident_bytes, meter.proportional_bytes(usage.resident_bytes) + 8 * MB)
    return {
        # Accept half the CPU time, since some systems' clocks are coarse.
        Guard.CPU_TIME: usage.cpu_s >= cpu_s / 2,
        Guard.MEMORY: seen_bytes >= guard_probe.ALLOCATED_BYTES
        and (usage.non_resident_bytes >= guard_probe.SHARED_BYTES or not confined),
        # Allow one task fewer: with no sandbox, the probe's orphaned child is not found.
        Guard.PROCESSES: usage.tasks >= tasks - 1,
        Guard.BUSY_CORE: usage.queued_s > 0,
        Guard.SCRATCH: meter.scratch_bytes(guard_probe.SCRATCH_BYTES) >= guard_probe.SCRATCH_BYTES,
    }


def _wait_for_all(pids: list[int]) -> bool:
    deadline = time.monotonic() + _EXIT_TIMEOUT_S
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.001)
    return True


def _last_line(output: str) -> str:
    return one_line(output.strip().rpartition("\n")[2])
