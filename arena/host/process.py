"""A running program with its output and its meter, and the certainty that it ends."""

import time
from typing import Self

from arena.common.errors import HostError
from arena.common.faults import Forfeit, with_output
from arena.host.os import Child, Enclosure, Janitor, Meter, disk_usage, kills_for_memory
from arena.host.output import Echo, Output
from arena.host.sandbox import Launch

_SET_UP_MS = 60_000
_BURIAL_S = 5


class OutOfMemory(HostError):
    """The kernel ended a program that was within its limits."""


class NotStarted(HostError):
    """The sandbox's set-up failed, before the program ran."""

    def __init__(self, said: str) -> None:
        super().__init__(with_output("This machine failed to start a process.", said))
        self.said = said


class Process:
    def __init__(self, launch: Launch, echo: Echo | None) -> None:
        program = launch.program
        self.enclosure = launch.enclosure
        self._kills_before = 0 if self.enclosure.group else kills_for_memory()
        self.child = Child(
            launch.argv, launch.environment, program.folder, program.handles, self.enclosure
        )
        self.meter = Meter(self.child.pid, self.enclosure)
        self.output = Output(launch.folder_inside, echo)

    def read(self, wait_ms: int) -> tuple[bytes, int]:
        """Waits for output and keeps what came on stderr. Returns stdout, and the size of both."""
        stdout, stderr = self.child.read(wait_ms)
        self.output.add(stderr)
        return stdout, len(stdout) + len(stderr)

    def read_stderr(self) -> int:
        """Keeps what is waiting, and returns its size."""
        data = self.child.read_stderr()
        self.output.add(data)
        return len(data)

    def has_ended(self, patience_s: float = 0.0) -> bool:
        """Waits that long at most, and keeps its stderr meanwhile."""
        deadline = time.monotonic() + patience_s
        while self.child.exit_code() is None:
            if time.monotonic() >= deadline:
                return False
            if not self.read_stderr():
                time.sleep(0.002)
        self.read_stderr()
        return True

    def is_at_rest(self) -> bool:
        """True if it has dealt with all that it was sent."""
        return self.meter.is_at_rest() and not self.child.has_unread_input()

    def how_it_ended(self) -> Forfeit:
        output, code = self.output.ending(), self.child.exit_code() or 0
        if signal := self.child.fatal_signal():
            return Forfeit.because("killed", output, signal=signal[0], meaning=signal[1])
        return Forfeit.because("exited" if code else "exited_early", output, code=code)

    def require_unharmed(self) -> None:
        """After a failure: raises OutOfMemory if the machine's lack of it may have been the cause.

        Without a control group, the kernel does not say whom it ended. A bot that is to blame
        after all fails again when the game is played again.
        """
        group = self.enclosure.group
        if (
            group.kills() and not group.ran_out()
            if group
            else kills_for_memory() > self._kills_before
        ):
            raise OutOfMemory(
                "This machine ran out of memory, and the kernel ended a bot or a build that was "
                "within its limits. Free some memory or use fewer workers, then run the same "
                "command again."
            )


class Nursery:
    """Starts processes, and sees that none outlives it. Use it from the thread that made it."""

    def __init__(self, echo: Echo | None = None) -> None:
        """`echo` gets all that goes to a log, as it comes."""
        self._echo = echo
        self._living: set[Process] = set()
        self._dying: list[Process] = []
        self._janitor = Janitor()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for process in list(self._living):
            self.kill(process)
        self.bury()
        self._janitor.close()

    def start(self, launch: Launch) -> Process:
        """Returns once the set-up is done and the program itself is about to run."""
        self._reap()
        try:
            process = Process(launch, self._echo)
        except OSError:
            _clear_away(launch.enclosure)
            raise
        self._living.add(process)
        self._janitor.mind(process.child)
        if not process.child.wait_for_start(_SET_UP_MS):
            process.read_stderr()
            self.kill(process)
            raise NotStarted(process.output.ending())
        return process

    def kill(self, process: Process) -> None:
        """Does not wait: a sandbox takes a while to come down."""
        if process not in self._living:
            return
        strays = []
        if not process.enclosure.confined and process.child.exit_code() is None:
            # Where nothing else ends them, children that left the group are found through the tree.
            process.meter.sample()
            strays = process.meter.pids
        process.child.kill(strays)
        self._living.remove(process)
        self._dying.append(process)
        self._janitor.forget(process.child)

    def bury(self) -> None:
        """Waits for those that were killed."""
        deadline = time.monotonic() + _BURIAL_S
        while self._reap() and time.monotonic() < deadline:
            time.sleep(0.002)

    def _reap(self) -> bool:
        """True while some are still dying."""
        self._dying = [
            each
            for each in self._dying
            if not (each.child.is_buried() and _clear_away(each.enclosure))
        ]
        return bool(self._dying)


def _clear_away(enclosure: Enclosure) -> bool:
    """False while a process is left in it."""
    if enclosure.group and not enclosure.group.remove():
        return False
    if enclosure.scratch:
        disk_usage.remove_tree(enclosure.scratch)
    return True
