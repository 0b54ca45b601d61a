"""Child processes on Windows. Each is in a job from its first instruction on."""

import _winapi
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from arena.common.limits import MB, Limits
from arena.host.os.usage import Enclosure
from arena.host.os.windows.jobs import JobObject
from arena.host.os.windows.pipes import Inlet, Outlet
from arena.host.os.windows.programs import find_program, is_damaged

_SUSPENDED = 0x4
_LAST_WORDS_MS = 50
# A hidden console, a virtual environment's launcher and the system's loader each bring threads.
_TASKS_OF_THE_SYSTEM = 16
# The watchdog names a limit. The job's is far higher, since it counts memory that is never used.
_SPARE_MB, _SPARE_PROCESSES = 1024, 256
_NO_PROGRAM = 193
# The file is missing, is no program for this machine, or wants an administrator.
_UNFIT = (2, 3, _NO_PROGRAM, 216, 740, 14001)
_COMPLAIN = "import sys; print(sys.argv[1], file=sys.stderr); sys.exit(126)"
_TOLD_TO_STOP = 0xC000013A
_CRASHES = {
    0xC0000005: ("STATUS_ACCESS_VIOLATION", "Bad memory access"),
    0xC000001D: ("STATUS_ILLEGAL_INSTRUCTION", "Illegal instruction"),
    0xC000007B: ("STATUS_INVALID_IMAGE_FORMAT", "A DLL that it needs is for another machine"),
    0xC0000094: ("STATUS_INTEGER_DIVIDE_BY_ZERO", "Division by zero"),
    0xC00000FD: ("STATUS_STACK_OVERFLOW", "Stack overflow"),
    0xC0000135: ("STATUS_DLL_NOT_FOUND", "A DLL that it needs is missing"),
    0xC0000139: ("STATUS_ENTRYPOINT_NOT_FOUND", "A DLL that it needs is of another version"),
    0xC0000374: ("STATUS_HEAP_CORRUPTION", "Damaged heap"),
    0xC0000409: ("STATUS_STACK_BUFFER_OVERRUN", "Aborted"),
    _TOLD_TO_STOP: ("STATUS_CONTROL_C_EXIT", "Interrupted"),
}


def announcing(command: Sequence[str], stack_mb: int) -> list[str]:
    """There is no set-up to announce, and a program's own file says what stack it has."""
    return list(command)


def bare_enclosure(limits: Limits) -> Enclosure:
    """What a process tree gets with no sandbox."""
    most_bytes = min((2 * limits.memory_mb + _SPARE_MB) * MB, sys.maxsize)
    job = JobObject(most_bytes, limits.processes + _SPARE_PROCESSES)
    return Enclosure(group=job, spare_tasks=_TASKS_OF_THE_SYSTEM)


def temporary_folder() -> str:
    """For Java's sake, who would take a backslash in its options for an escape."""
    return tempfile.gettempdir().replace("\\", "/")


def start_apart(argv: Sequence[str], handles: Sequence[int]) -> "subprocess.Popen[bytes]":
    """Out of the terminal's reach, and with no input or output. It ends when this process does."""
    job, nowhere = JobObject(), subprocess.DEVNULL
    process = _start(argv, handles, job, stdin=nowhere, stdout=nowhere, stderr=subprocess.PIPE)
    threading.Thread(target=_attend, args=(process, job), daemon=True).start()
    return process


def _attend(process: "subprocess.Popen[bytes]", job: JobObject) -> None:
    """Passes on its complaints, which its own console would hide, and then closes its job."""
    assert process.stderr
    with process.stderr:
        for line in process.stderr:
            with suppress(OSError):
                os.write(2, line)
    job.kill()
    while not job.remove():
        time.sleep(0.1)


def _start(
    argv: Sequence[str], handles: Sequence[int], job: JobObject, **options: Any
) -> "subprocess.Popen[bytes]":
    """With a console of its own, which has no window, so that Ctrl-C does not reach it."""
    if os.path.normcase(argv[0]) == os.path.normcase(sys.executable):
        # Past a virtual environment's launcher, as multiprocessing goes. It would be a second
        # process, and would keep the pipes open.
        argv = [getattr(sys, "_base_executable", sys.executable), *argv[1:]]
        options["env"] = {**options.get("env", os.environ), "__PYVENV_LAUNCHER__": sys.executable}
    for handle in handles:
        os.set_handle_inheritable(handle, True)
    inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(handles)})
    flags = _SUSPENDED | subprocess.CREATE_NO_WINDOW
    process = subprocess.Popen(
        argv, executable=argv[0], startupinfo=inherited, creationflags=flags, **options
    )
    try:
        job.admit(process.pid)
    except BaseException:
        process.kill()
        raise
    return process


class Child:
    """A process in its enclosure's job, with its three pipes."""

    def __init__(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        folder: str,
        inherited: Sequence[int],
        enclosure: Enclosure,
    ) -> None:
        assert enclosure.group
        self._job = enclosure.group
        self._stdin, self._stdout, self._stderr = self._pipes = Outlet(), Inlet(), Inlet()
        ends = [pipe.theirs for pipe in self._pipes]
        options = dict(zip(("stdin", "stdout", "stderr"), ends, strict=True))
        try:
            found = find_program(argv[0], folder, environment["PATH"])
            self._process = self._started(
                [*(found or [os.path.join(folder, argv[0])]), *argv[1:]],
                inherited, env=environment, cwd=folder, **options,
            )  # fmt: skip
        except BaseException:
            self.kill(())
            raise
        finally:
            for end in ends:
                os.close(end)
        self.pid = self._process.pid

    def _started(
        self, argv: Sequence[str], inherited: Sequence[int], **options: Any
    ) -> "subprocess.Popen[bytes]":
        """A file that can't run is its author's fault, so it fails as it would in a shell."""
        try:
            if is_damaged(argv[0]):
                raise OSError(0, "It is damaged.", None, _NO_PROGRAM)
            return _start(argv, inherited, self._job, **options)
        except OSError as error:
            if error.winerror not in _UNFIT:
                raise
            why = (error.strerror or "").replace("%1", "It")
            said = f"{os.path.basename(argv[0])} can't be started: {why}"
        complaint = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _COMPLAIN, said]
        return _start(complaint, (), self._job, **options)

    @property
    def closed_stdout(self) -> bool:
        return self._stdout.ended

    def wait_for_start(self, wait_ms: int) -> bool:
        return True

    def exchange(self, data: bytes | bytearray, wait_ms: int) -> tuple[int, bytes]:
        """A request and a quick answer: the bytes sent, and those read.

        It reads nothing unless all was sent and the child has written to stdout alone.
        """
        try:
            # A copy, because the write goes on after this call, and the caller reuses its buffer.
            sent = self._stdin.write(bytes(data))
        except BrokenPipeError:
            return 0, b""
        if sent:
            self._wait(wait_ms)
        return sent, self._stdout.read() if sent and not self._stderr.is_ready else b""

    def write(self, data: bytes) -> int:
        """Sends what fits. Raises BrokenPipeError if the child has closed its stdin."""
        return self._stdin.write(data)

    def read(self, wait_ms: int) -> tuple[bytes, bytes]:
        """Waits for output, and returns a piece of stdout and one of stderr."""
        self._wait(wait_ms)
        return self._stdout.read(), self._stderr.read()

    def read_stderr(self) -> bytes:
        return self._stderr.read()

    def has_output(self) -> bool:
        return self._stdout.is_ready or self._stderr.is_ready

    def has_unread_input(self) -> bool:
        return self._stdin.unread_bytes() > 0

    def exit_code(self) -> int | None:
        """With a sign, so that `exit(-1)` shows as it was written."""
        code = self._process.poll()
        return code and code - (code >> 31 << 32)

    def fatal_signal(self) -> tuple[str, str] | None:
        """The name and the meaning of the exception that ended it, if one did."""
        code = self._process.returncode or 0
        unnamed = (f"exception 0x{code:08X}", "Not handled") if code >> 28 in (0xC, 0xE) else None
        return _CRASHES.get(code, unnamed)

    def was_told_to_stop(self) -> bool:
        """True if it ended as every process does when its user signs out."""
        return self._process.returncode == _TOLD_TO_STOP

    def close_stdin(self) -> None:
        """What it has not read by then is lost."""
        self._stdin.unread_bytes(_LAST_WORDS_MS)
        self._stdin.close()

    def kill(self, strays: Iterable[int]) -> None:
        """Ends its job, from which nothing strays. Does not wait."""
        self._job.kill()
        for pipe in self._pipes:
            pipe.close()

    def is_buried(self) -> bool:
        """The rest of its tree is gone once its job can be removed."""
        return self.exit_code() is not None

    def _wait(self, wait_ms: int) -> None:
        inlets = self._stdout, self._stderr
        if any(not (inlet.events or inlet.ended) for inlet in inlets):
            return
        if events := [event for inlet in inlets for event in inlet.events]:
            # Ctrl-C interrupts it, and Python then raises KeyboardInterrupt.
            with suppress(InterruptedError):
                _winapi.WaitForMultipleObjects(events, False, wait_ms)
        else:
            time.sleep(wait_ms / 1000)


class Janitor:
    """Has nothing to do, since Windows ends a job when its owner dies."""

    def mind(self, child: Child) -> None:
        pass

    def forget(self, child: Child) -> None:
        pass

    def close(self) -> None:
        pass
