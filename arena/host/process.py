"""A running program with its output and its meter, and the certainty that it ends."""

import time
from typing import Self

from arena.errors import HostError
from arena.faults import Forfeit, with_output
from arena.host.os import Child, Janitor, Meter
from arena.host.output import Echo, Output
from arena.host.sandbox import Guard, Launch

_SET_UP_MS = 60_000
_BURIAL_S = 5


class Process:
    def __init__(self, launch: Launch, echo: Echo | None) -> None:
        program = launch.program
        self.child = Child(launch.argv, launch.environment, program.folder, program.handles)
        if Guard.ISOLATION in launch.guards:
            self.child.share_pipes()
        self.guards = launch.guards
        self.meter = Meter(self.child.pid, launch.wrappers)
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

    def how_it_ended(self) -> Forfeit:
        output, code = self.output.ending(), self.child.exit_code() or 0
        if signal := self.child.fatal_signal():
            return Forfeit.because("killed", output, signal=signal[0], meaning=signal[1])
        return Forfeit.because("exited" if code else "exited_early", output, code=code)


class Nursery:
    """Starts processes, and sees that none outlives it. Use it from the thread that made it."""

    def __init__(self, echo: Echo | None = None) -> None:
        """`echo` gets all that goes to a log, as it comes."""
        self._echo = echo
        self._living: set[Process] = set()
        self._dying: list[Child] = []
        self._janitor = Janitor()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for process in list(self._living):
            self.kill(process)
        deadline = time.monotonic() + _BURIAL_S
        while self._reap() and time.monotonic() < deadline:
            time.sleep(0.002)
        self._janitor.close()

    def start(self, launch: Launch) -> Process:
        """Returns once the set-up is done and the program itself is about to run."""
        self._reap()
        process = Process(launch, self._echo)
        self._living.add(process)
        self._janitor.mind(process.child)
        if not process.child.wait_for_start(_SET_UP_MS):
            process.read_stderr()
            self.kill(process)
            said = process.output.ending()
            raise HostError(with_output("This machine failed to start a process.", said))
        return process

    def kill(self, process: Process) -> None:
        """Does not wait: a sandbox takes a while to come down."""
        if process not in self._living:
            return
        strays = []
        if Guard.ISOLATION not in process.guards and process.child.exit_code() is None:
            # Where nothing else ends them, children that left the group are found through the tree.
            process.meter.sample()
            strays = process.meter.pids
        process.child.kill(strays)
        self._living.remove(process)
        self._dying.append(process.child)
        self._janitor.forget(process.child)

    def _reap(self) -> bool:
        """True while some are still dying."""
        self._dying = [child for child in self._dying if not child.is_buried()]
        return bool(self._dying)
