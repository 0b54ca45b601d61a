"""One child process with non-blocking pipes, and the certainty that it ends."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from arena.errors import HostError
from arena.faults import Forfeit, with_output
from arena.host import sandbox
from arena.host.launch import Launch
from arena.host.os import Meter
from arena.host.output import Echo, Output

CHUNK_BYTES = 65536
_SET_UP_MS = 60_000
_BURIAL_S = 5


class Nursery:
    """Starts processes, and sees that none outlives it. Use it from the thread that made it."""

    def __init__(self, echo: Echo | None = None) -> None:
        """`echo` gets all that goes to a log, as it comes."""
        self._echo = echo
        self._living: set[Process] = set()
        self._dying: list[subprocess.Popen[bytes]] = []
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("janitor.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for process in list(self._living):
            self.kill(process)
        deadline = time.monotonic() + _BURIAL_S
        while self._reap() and time.monotonic() < deadline:
            time.sleep(0.002)
        self._janitor.communicate()

    def start(self, launch: Launch) -> "Process":
        """Returns once the set-up is done and the program itself is about to run."""
        self._reap()
        process = Process(launch, self._echo)
        self._living.add(process)
        self._tell_janitor(f"+{process.child.pid}\n")
        waiting = select.poll()
        waiting.register(process.stdout, select.POLLIN)
        if not waiting.poll(_SET_UP_MS) or not os.read(process.stdout, 1):
            process.read_stderr()
            self.kill(process)
            raise HostError(
                with_output("This machine failed to start a process.", process.output.ending())
            )
        return process

    def kill(self, process: "Process") -> None:
        """Does not wait: a sandbox takes a while to come down."""
        if process not in self._living:
            return
        if not process.sandboxed and process.child.returncode is None:
            # With no PID namespace, children that left the group are found through the tree.
            process.meter.sample()
            for pid in process.meter.pids:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.child.pid, signal.SIGKILL)
        self._living.remove(process)
        self._dying.append(process.child)
        self._tell_janitor(f"-{process.child.pid}\n")
        process.close()

    def _reap(self) -> bool:
        """True while some are still dying."""
        self._dying = [child for child in self._dying if not _is_buried(child)]
        return bool(self._dying)

    def _tell_janitor(self, line: str) -> None:
        assert self._janitor.stdin
        with suppress(BrokenPipeError):
            self._janitor.stdin.write(line.encode())


def _is_buried(child: subprocess.Popen[bytes]) -> bool:
    if child.poll() is None:
        return False
    try:
        while os.waitpid(-child.pid, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


class Process:
    def __init__(self, launch: Launch, echo: Echo | None) -> None:
        self.child = subprocess.Popen(
            launch.argv,
            env=launch.environment,
            cwd=launch.folder,
            pass_fds=launch.descriptors,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        self._pipes = [p for p in (self.child.stdin, self.child.stdout, self.child.stderr) if p]
        self.stdin, self.stdout, self.stderr = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self.stdin, self.stdout, self.stderr):
            os.set_blocking(descriptor, False)
            if launch.sandboxed:
                # A bot that runs as another user must still be able to open /dev/stdin.
                os.fchmod(descriptor, 0o666)
        self.sandboxed = launch.sandboxed
        self.meter = Meter(self.child.pid, sandbox.WRAPPERS if launch.sandboxed else 0)
        self.output = Output(sandbox.BOT_FOLDER if launch.sandboxed else launch.folder, echo)
        self.poller = select.poll()
        self.poller.register(self.stdout, select.POLLIN)
        self.poller.register(self.stderr, select.POLLIN)

    def read(self, descriptor: int) -> bytes | None:
        """What is waiting on stdout or stderr. None at its end, after which it is not polled."""
        try:
            data = os.read(descriptor, CHUNK_BYTES)
        except BlockingIOError:
            return b""
        if not data:
            with suppress(KeyError):
                self.poller.unregister(descriptor)
        return data or None

    def read_stderr(self) -> int:
        """Moves what is waiting into the log, and returns its size."""
        data = self.read(self.stderr) or b""
        self.output.add(data)
        return len(data)

    def has_ended(self, patience_s: float = 0.0) -> bool:
        """Waits that long at most, and logs its stderr meanwhile."""
        deadline = time.monotonic() + patience_s
        while self.child.poll() is None:
            if time.monotonic() >= deadline:
                return False
            if not self.read_stderr():
                time.sleep(0.002)
        self.read_stderr()
        return True

    def how_it_ended(self) -> Forfeit:
        output, code = self.output.ending(), self.child.returncode
        if self.signal:
            meaning = str(signal.strsignal(self.signal))
            return Forfeit.because("killed", output, signal=self.signal.name, meaning=meaning)
        return Forfeit.because("exited" if code else "exited_early", output, code=code)

    @property
    def signal(self) -> signal.Signals | None:
        code = self.child.returncode or 0
        with suppress(ValueError):
            # bubblewrap and shells report a signal as 128 plus its number.
            return signal.Signals(-code if code < 0 else code - 128)
        return None

    def close_stdin(self) -> None:
        self._pipes[0].close()

    def close(self) -> None:
        for pipe in self._pipes:
            pipe.close()
