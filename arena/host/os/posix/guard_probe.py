"""Tries each door of a sandbox, then holds what a meter must see. Runs as a bot would.

It prints one line: the CPU that it has used, the threads that it got, and the doors that opened.
It runs on the bots' Python, which may be older than arena's, and ends when its link closes.
"""

import _socket
import _thread
import errno
import mmap
import os
import resource
import sys
import time

PROCESSES = 3
BALLAST_BYTES = 24 << 20
SHARED_BYTES = 16 << 20
SCRATCH_BYTES = 1 << 20


def files(secret: str) -> bool:
    attempts = (secret, os.O_RDONLY), (secret, os.O_WRONLY), ("written", os.O_CREAT | os.O_WRONLY)
    return any(_succeeds(os.open, path, flags) for path, flags in attempts)


def network(port: int) -> bool:
    """True if it meets the port that arena holds. It connects to nothing."""
    try:
        _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM).bind(("127.0.0.1", port))
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False


def others(arena: int, namespace: str) -> bool:
    if namespace and _succeeds(os.readlink, "/proc/self/ns/pid"):  # noqa: SIM102
        if os.readlink("/proc/self/ns/pid") != namespace:
            return False
    return _succeeds(os.kill, arena, 0) or _succeeds(os.open, f"/proc/{arena}/cmdline", os.O_RDONLY)


def calls() -> bool:
    """The kernel would object to running on no core at all."""
    return sys.platform != "linux" or not _succeeds(os.sched_setaffinity, 0, ())


def forks() -> bool:
    """True unless the kernel holds it to a limit on processes."""
    unlimited = resource.getrlimit(resource.RLIMIT_NPROC)[1] < 0
    resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
    return unlimited or _succeeds(_thread.start_new_thread, time.sleep, (0,))


def main(link: str, secret: str, port: str, arena: str, namespace: str, threads: str) -> None:
    def rest() -> None:
        os.read(int(link), 1)
        os._exit(0)

    ready, report = os.pipe()
    if not os.fork():
        _ballast = b"x" * BALLAST_BYTES
        # A grandchild that leaves its session, and loses its parent.
        if not os.fork():
            os.setsid()
            if os.fork():
                os._exit(0)
            rest()
        os.wait()
        os.write(report, b"%f" % time.process_time())
        rest()
    os.close(report)
    cpu_s = float(os.read(ready, 64))
    _shared = mmap.mmap(-1, SHARED_BYTES)
    if os.environ.get("HOME") == os.environ.get("TMPDIR", ""):
        with open(os.path.join(os.environ["TMPDIR"], "arena-trial"), "wb") as file:
            file.write(bytes(SCRATCH_BYTES))
    _thread.stack_size(1 << 18)
    started = sum(_succeeds(_thread.start_new_thread, rest, ()) for _ in range(int(threads)))
    doors = {
        "files": files(secret),
        "network": network(int(port)),
        "others": others(int(arena), namespace),
        "calls": calls(),
        "root": os.getuid() == 0,
        "forks": forks(),
    }
    words = ["trial", f"{cpu_s + time.process_time():f}", str(started), *filter(doors.get, doors)]
    os.write(1, " ".join(words).encode() + b"\n")
    rest()


def _succeeds(function: object, *arguments: object) -> bool:
    assert callable(function)
    try:
        function(*arguments)
    except (OSError, RuntimeError):
        return False
    return True


if __name__ == "__main__":
    main(*sys.argv[1:])
