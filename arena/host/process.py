"""Start programs, keep their output and resource meters, and make sure that they end."""

import time
from contextlib import AbstractContextManager

from arena.common.errors import HostError
from arena.common.faults import Forfeit, with_output
from arena.host.bot_output import Echo, Output
from arena.host.os import Child, Isolation, Meter, OrphanReaper, count_oom_kills, disk_usage
from arena.host.sandbox import Launch

_SETUP_TIMEOUT_MS = 60_000
_REAP_TIMEOUT_S = 5
# Enough to empty a pipe of 1 MB. There is a limit since a surviving child could write for ever.
_MAX_FINAL_READS = 16


class OutOfMemory(HostError):
    """The OOM killer ended a program that was within its limits."""


class NotStarted(HostError):
    """The sandbox's set-up failed, before the program ran."""

    def __init__(self, output: str) -> None:
        super().__init__(with_output("This machine failed to start a process.", output))
        self.output = output


class Process:
    def __init__(self, launch: Launch, echo: Echo | None) -> None:
        program = launch.program
        self.isolation = launch.isolation
        self._oom_kills_before = 0 if self.isolation.group else count_oom_kills()
        self.child = Child(
            launch.argv, launch.environment, program.folder, program.handles, self.isolation,
            program.stdout_to_stderr,
        )  # fmt: skip
        self.meter = Meter(self.child.pid, self.isolation)
        self.output = Output(launch.folder_inside, echo)

    def read(self, wait_ms: int) -> tuple[bytes, int]:
        """Wait for output and log what came on stderr. Return stdout, and the size of both."""
        stdout, stderr = self.child.read(wait_ms)
        self.output.add(stderr)
        return stdout, len(stdout) + len(stderr)

    def read_stderr(self) -> int:
        """Log what is waiting on stderr, and return its size."""
        data = self.child.read_stderr()
        self.output.add(data)
        return len(data)

    def has_ended(self, timeout_s: float = 0.0) -> bool:
        """Return whether the process ends within the timeout. Log its stderr meanwhile."""
        deadline = time.monotonic() + timeout_s
        while self.child.exit_code() is None:
            if time.monotonic() >= deadline:
                return False
            if not self.read_stderr():
                time.sleep(0.002)
        for _ in range(_MAX_FINAL_READS):
            if not self.read_stderr():
                break
        return True

    def is_idle(self) -> bool:
        """Return whether the process has handled all its input, and waits for more."""
        return self.meter.is_idle() and not self.child.has_unread_input()

    def describe_exit(self) -> Forfeit:
        output, code = self.output.last_lines(), self.child.exit_code() or 0
        if signal := self.child.fatal_signal():
            return Forfeit.from_cause("killed", output, signal=signal[0], meaning=signal[1])
        return Forfeit.from_cause("exited" if code else "exited_early", output, code=code)

    def raise_if_oom_killed(self) -> None:
        """After a failure, raise OutOfMemory if the machine's lack of memory may have caused it.

        Without a control group, the OOM killer's victim is unknown. If the bot was at fault after
        all, it fails again when the game is replayed.
        """
        group = self.isolation.group
        killed = group.oom_kills() if group else count_oom_kills() > self._oom_kills_before
        if killed and not (group and group.hit_memory_limit()):
            raise OutOfMemory(
                "This machine ran out of memory, and the kernel ended a bot or a build that was "
                "within its limits. Free some memory or use fewer workers, then run the same "
                "command again."
            )


class ProcessManager(AbstractContextManager["ProcessManager"]):
    """An owner of processes, which ends them all on exit. Only its own thread may use it."""

    def __init__(self, echo: Echo | None = None) -> None:
        """Create a manager. `echo` gets all logged output as it arrives."""
        self._echo = echo
        self._running: set[Process] = set()
        self._killed: list[Process] = []
        self._reaper = OrphanReaper()

    def __exit__(self, *error: object) -> None:
        for process in list(self._running):
            self.kill(process)
        self.wait_for_killed()
        self._reaper.close()

    def start(self, launch: Launch) -> Process:
        """Start a process. Return once the sandbox is set up and the program is about to run."""
        self._reap()
        try:
            process = Process(launch, self._echo)
        except OSError:
            _clean_up(launch.isolation)
            raise
        self._running.add(process)
        self._reaper.track(process.child)
        if not process.child.wait_for_start(_SETUP_TIMEOUT_MS):
            process.read_stderr()
            self.kill(process)
            raise NotStarted(process.output.last_lines())
        return process

    def kill(self, process: Process) -> None:
        """Kill a process without waiting for it, since a sandbox takes a while to shut down."""
        if process not in self._running:
            return
        strays = []
        if not process.isolation.confined and process.child.exit_code() is None:
            # With no sandbox, walk the process tree to find children that left the process group.
            process.meter.sample()
            strays = process.meter.pids
        process.child.kill(strays)
        self._running.remove(process)
        self._killed.append(process)
        self._reaper.forget(process.child)

    def wait_for_killed(self) -> None:
        """Wait until the killed processes are gone."""
        deadline = time.monotonic() + _REAP_TIMEOUT_S
        while self._reap() and time.monotonic() < deadline:
            time.sleep(0.002)

    def _reap(self) -> bool:
        """Clean up after killed processes that have exited. Return whether any are left."""
        gone = [p for p in self._killed if p.child.try_reap() and _clean_up(p.isolation)]
        self._killed = [process for process in self._killed if process not in gone]
        return bool(self._killed)


def _clean_up(isolation: Isolation) -> bool:
    """Remove the control group and the scratch folder. Return False while a process is left."""
    if isolation.group and not isolation.group.remove():
        return False
    if isolation.scratch:
        disk_usage.remove_tree(isolation.scratch)
    return True
