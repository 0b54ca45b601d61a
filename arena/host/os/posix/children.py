"""Start child processes on POSIX, talk to them without blocking, and kill their whole trees."""

import fcntl
import os
import select
import signal
import subprocess
import sys
import termios
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from arena.common.limits import Limits
from arena.host.os.posix.resource_limits import hard_limit
from arena.host.os.signals import STOP_SIGNALS
from arena.host.os.usage import Isolation

_CHUNK_BYTES = 65536
# Small enough for Python's small-object allocator. The rest of a longer reply takes another read.
_QUICK_REPLY_BYTES = 448
_START_LOCK = threading.Lock()


def wrap_command(
    command: Sequence[str], stack_mb: int, stdout_to_stderr: bool, set_up: str = ""
) -> list[str]:
    """Wrap a command in a shell that sets the stack size, runs `set_up` and prints an empty line.

    That line tells `Child.wait_for_start` that set-up succeeded, so any later failure is the
    program's. The command is passed only as "$@", so the shell never parses it. With
    `stdout_to_stderr`, the shell redirects stdout after printing the line.
    """
    stack = f"ulimit -S -s {min(stack_mb * 1024, hard_limit('stack') // 1024)}; "
    redirect = " >&2" if stdout_to_stderr else ""
    return ["/bin/sh", "-c", f'{stack}{set_up}echo; exec "$@"{redirect}', "arena", *command]


def unconfined_isolation(limits: Limits) -> Isolation:
    """Return the isolation of a process tree that has no sandbox."""
    return Isolation()


def temporary_folder() -> str:
    return "/tmp"


def start_detached(argv: Sequence[str], handles: Sequence[int]) -> "subprocess.Popen[bytes]":
    """Start a process that the terminal's signals don't reach, with no stdin or stdout."""
    return _start(argv, pass_fds=handles, stdin=DEVNULL, stdout=DEVNULL)


def _start(argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    """Start a child in a new session. A lock lets only one thread do so at a time.

    Until Popen returns, a child holds every file that was open at its fork. That may be a program
    that another thread has just written, which the system would then refuse as "Text file busy".
    """
    with _START_LOCK:
        return subprocess.Popen(argv, bufsize=0, start_new_session=True, **options)


class Child:
    """A process that leads its own process group, with its three pipes."""

    def __init__(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        folder: str,
        inherited: Sequence[int],
        isolation: Isolation,
        stdout_to_stderr: bool,
    ) -> None:
        """Start the process. `stdout_to_stderr` is unused here, since `wrap_command` redirects."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), PIPE)
        options = {"env": environment, "cwd": folder, "pass_fds": inherited, **pipes}
        process = self._process = _start(argv, **options)
        self.pid = process.pid
        self.closed_stdout = False
        self._pipes = [pipe for pipe in (process.stdin, process.stdout, process.stderr) if pipe]
        self._stdin, self._stdout, self._stderr = (pipe.fileno() for pipe in self._pipes)
        for pipe in self._pipes:
            os.set_blocking(pipe.fileno(), False)
            if isolation.confined:
                # A program that runs as another user must still be able to open /dev/stdin.
                os.fchmod(pipe.fileno(), 0o666)
        self._poller = select.poll()
        self._poller.register(self._stdout, select.POLLIN)
        self._poller.register(self._stderr, select.POLLIN)

    def wait_for_start(self, wait_ms: int) -> bool:
        """Wait for the empty line that `wrap_command` prints, and return whether it came."""
        poller = select.poll()
        poller.register(self._stdout, select.POLLIN)
        try:
            return bool(poller.poll(wait_ms) and os.read(self._stdout, 1))
        except BlockingIOError:
            return True  # It came, and the program has read it back.

    def exchange(self, data: bytes | bytearray, wait_ms: int) -> tuple[int, bytes]:
        """Send a request and read a quick reply, in three system calls. Return (count sent, reply).

        Nothing is read unless the whole request was sent and only stdout has output.
        """
        try:
            sent = os.write(self._stdin, data)
        except (BlockingIOError, BrokenPipeError):
            return 0, b""
        if sent == len(data):
            ready = self._poller.poll(wait_ms)
            if len(ready) == 1 and ready[0][0] == self._stdout:
                try:
                    return sent, os.read(self._stdout, _QUICK_REPLY_BYTES)
                except BlockingIOError:
                    pass  # A child can open its own pipe, and read what it wrote first.
        return sent, b""

    def write(self, data: bytes) -> int:
        """Send what fits, and return its size. Raise BrokenPipeError if stdin was closed."""
        try:
            return os.write(self._stdin, data)
        except BlockingIOError:
            return 0

    def read(self, wait_ms: int) -> tuple[bytes, bytes]:
        """Wait for output, and return a chunk of stdout and one of stderr."""
        ready = {descriptor: self._read(descriptor) for descriptor, _ in self._poller.poll(wait_ms)}
        return ready.get(self._stdout, b""), ready.get(self._stderr, b"")

    def read_stderr(self) -> bytes:
        return self._read(self._stderr)

    def has_output(self) -> bool:
        return bool(self._poller.poll(0))

    def has_unread_input(self) -> bool:
        with suppress(OSError):
            return any(fcntl.ioctl(self._stdin, termios.FIONREAD, bytes(4)))
        return False

    def exit_code(self) -> int | None:
        return self._process.poll()

    def fatal_signal(self) -> tuple[str, str] | None:
        """Return the name and the meaning of the signal that ended the child, if one did."""
        number = self._signal()
        return (number.name, str(signal.strsignal(number))) if number else None

    def was_told_to_stop(self) -> bool:
        """Return True if a stop signal or SIGKILL ended the child, as in a system shutdown."""
        return self._signal() in (*STOP_SIGNALS, signal.SIGKILL)

    def close_stdin(self) -> None:
        self._pipes[0].close()

    def kill(self, descendants: Iterable[int]) -> None:
        """Kill the process group and `descendants`, which may have left it. Do not wait."""
        for pid in descendants:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        for pipe in self._pipes:
            pipe.close()

    def try_reap(self) -> bool:
        """Reap the group's processes that have ended, and return True once none is left."""
        if self.exit_code() is None:
            return False
        try:
            while os.waitpid(-self.pid, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return True
        return False

    def _read(self, descriptor: int) -> bytes:
        try:
            data = os.read(descriptor, _CHUNK_BYTES)
        except BlockingIOError:
            return b""
        if not data:
            self.closed_stdout |= descriptor == self._stdout
            with suppress(KeyError):
                self._poller.unregister(descriptor)
        return data

    def _signal(self) -> signal.Signals | None:
        code = self._process.returncode or 0
        with suppress(ValueError):
            # Sandboxes and shells report a signal as 128 plus its number.
            return signal.Signals(-code if code < 0 else code - 128)
        return None


class OrphanReaper:
    """A helper process that kills the tracked children if this process is killed first."""

    def __init__(self) -> None:
        argv = [sys.executable, "-I", "-S", str(Path(__file__).with_name("orphan_reaper.py"))]
        self._process = _start(argv, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)

    def track(self, child: Child) -> None:
        self._send(f"+{child.pid}\n")

    def forget(self, child: Child) -> None:
        self._send(f"-{child.pid}\n")

    def close(self) -> None:
        self._process.communicate()

    def _send(self, line: str) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(line.encode())
