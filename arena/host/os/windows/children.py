"""Start child processes on Windows, each inside a job from its first instruction on."""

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
from arena.host.os.usage import Isolation
from arena.host.os.windows.jobs import JobObject
from arena.host.os.windows.pipes import ReadPipe, WritePipe
from arena.host.os.windows.program_lookup import find_program, is_damaged

_SUSPENDED = 0x4
_STDIN_DRAIN_MS = 50
# Extra threads allowed for the hidden console, a virtual environment's launcher and the loader.
_SYSTEM_TASKS = 16
# The job's limits are far above the watchdog's, since a job counts committed but unused memory.
_SPARE_MB, _SPARE_PROCESSES = 1024, 256
_BAD_EXE_FORMAT = 193
# The file is missing, is not a program for this machine, or needs an administrator.
_CANNOT_RUN_ERRORS = (2, 3, _BAD_EXE_FORMAT, 216, 740, 14001)
_ERROR_SCRIPT = "import sys; print(sys.argv[1], file=sys.stderr); sys.exit(126)"
_CONTROL_C_EXIT = 0xC000013A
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
    _CONTROL_C_EXIT: ("STATUS_CONTROL_C_EXIT", "Interrupted"),
}


def wrap_command(command: Sequence[str], stack_mb: int, stdout_to_stderr: bool) -> list[str]:
    """Return the command unchanged. The executable sets its stack size, and `Child` redirects."""
    return list(command)


def unconfined_isolation(limits: Limits) -> Isolation:
    """Return the isolation of a process tree that has no sandbox: a job with limits."""
    max_bytes = min((2 * limits.memory_mb + _SPARE_MB) * MB, sys.maxsize)
    job = JobObject(max_bytes, limits.processes + _SPARE_PROCESSES)
    return Isolation(group=job, spare_tasks=_SYSTEM_TASKS)


def temporary_folder() -> str:
    """Return the path with forward slashes, since Java's options read a backslash as an escape."""
    return tempfile.gettempdir().replace("\\", "/")


def start_detached(argv: Sequence[str], handles: Sequence[int]) -> "subprocess.Popen[bytes]":
    """Start a process with no terminal, stdin or stdout. It ends when this process does."""
    job, null = JobObject(), subprocess.DEVNULL
    process = _start(argv, handles, job, stdin=null, stdout=null, stderr=subprocess.PIPE)
    threading.Thread(target=_forward_stderr, args=(process, job), daemon=True).start()
    return process


def _forward_stderr(process: "subprocess.Popen[bytes]", job: JobObject) -> None:
    """Forward a process's stderr, which its hidden console would swallow, then close its job."""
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
    """Start a process in `job`, with its own hidden console so that Ctrl-C doesn't reach it."""
    if os.path.normcase(argv[0]) == os.path.normcase(sys.executable):
        # Skip a virtual environment's launcher, as multiprocessing does. It would be a second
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
        job.assign(process.pid)
    except BaseException:
        process.kill()
        raise
    return process


class Child:
    """A process in a job, with its three pipes. `posix.children.Child` documents the methods."""

    def __init__(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        folder: str,
        inherited: Sequence[int],
        isolation: Isolation,
        stdout_to_stderr: bool,
    ) -> None:
        assert isolation.group
        self._job = isolation.group
        self._stdin, self._stdout, self._stderr = self._pipes = WritePipe(), ReadPipe(), ReadPipe()
        ends = [pipe.child_end for pipe in self._pipes]
        options = dict(zip(("stdin", "stdout", "stderr"), ends, strict=True))
        if stdout_to_stderr:
            options["stdout"] = options["stderr"]
        try:
            program = find_program(argv[0], folder, environment["PATH"])
            self._process = self._start_program(
                [*(program or [os.path.join(folder, argv[0])]), *argv[1:]],
                inherited, env=environment, cwd=folder, **options,
            )  # fmt: skip
        except BaseException:
            self.kill(())
            raise
        finally:
            for end in ends:
                os.close(end)
        self.pid = self._process.pid

    def _start_program(
        self, argv: Sequence[str], inherited: Sequence[int], **options: Any
    ) -> "subprocess.Popen[bytes]":
        """Start the program. If it can't run, start a stub that exits with 126, as in a shell."""
        try:
            if is_damaged(argv[0]):
                raise OSError(0, "It is damaged.", None, _BAD_EXE_FORMAT)
            return _start(argv, inherited, self._job, **options)
        except OSError as error:
            if error.winerror not in _CANNOT_RUN_ERRORS:
                raise
            reason = (error.strerror or "").replace("%1", "It")
            message = f"{os.path.basename(argv[0])} can't be started: {reason}"
        error_argv = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _ERROR_SCRIPT, message]
        return _start(error_argv, (), self._job, **options)

    @property
    def closed_stdout(self) -> bool:
        return self._stdout.ended

    def wait_for_start(self, wait_ms: int) -> bool:
        return True

    def exchange(self, data: bytes | bytearray, wait_ms: int) -> tuple[int, bytes]:
        try:
            # Copy the data: the write is asynchronous, and the caller reuses its buffer.
            sent = self._stdin.write(bytes(data))
        except BrokenPipeError:
            return 0, b""
        if sent:
            self._wait(wait_ms)
        return sent, self._stdout.read() if sent and not self._stderr.is_ready else b""

    def write(self, data: bytes) -> int:
        return self._stdin.write(data)

    def read(self, wait_ms: int) -> tuple[bytes, bytes]:
        self._wait(wait_ms)
        return self._stdout.read(), self._stderr.read()

    def read_stderr(self) -> bytes:
        return self._stderr.read()

    def has_output(self) -> bool:
        return self._stdout.is_ready or self._stderr.is_ready

    def has_unread_input(self) -> bool:
        return self._stdin.unread_bytes() > 0

    def exit_code(self) -> int | None:
        """Return the exit code as a signed number, so that `exit(-1)` is reported as -1."""
        code = self._process.poll()
        return code and code - (code >> 31 << 32)

    def fatal_signal(self) -> tuple[str, str] | None:
        """Return the name and the meaning of the exception that ended the child, if one did."""
        code = self._process.returncode or 0
        unnamed = (f"exception 0x{code:08X}", "Not handled") if code >> 28 in (0xC, 0xE) else None
        return _CRASHES.get(code, unnamed)

    def was_told_to_stop(self) -> bool:
        """Return True if the child has the exit code that Ctrl-C or signing out causes."""
        return self._process.returncode == _CONTROL_C_EXIT

    def close_stdin(self) -> None:
        """Close stdin after a short wait. What the child has not read by then is lost."""
        self._stdin.unread_bytes(_STDIN_DRAIN_MS)
        self._stdin.close()

    def kill(self, descendants: Iterable[int]) -> None:
        """Kill the job, which no descendant can leave. Do not wait."""
        self._job.kill()
        for pipe in self._pipes:
            pipe.close()

    def try_reap(self) -> bool:
        """Return True once the child has exited. `JobObject.remove` checks its descendants."""
        return self.exit_code() is not None

    def _wait(self, wait_ms: int) -> None:
        outputs = self._stdout, self._stderr
        if any(not (output.events or output.ended) for output in outputs):
            return
        if events := [event for output in outputs for event in output.events]:
            # Ctrl-C interrupts the wait, and Python then raises KeyboardInterrupt.
            with suppress(InterruptedError):
                _winapi.WaitForMultipleObjects(events, False, wait_ms)
        else:
            time.sleep(wait_ms / 1000)


class OrphanReaper:
    """A reaper that does nothing, since Windows kills a job when its owner dies."""

    def track(self, child: Child) -> None:
        pass

    def forget(self, child: Child) -> None:
        pass

    def close(self) -> None:
        pass
