"""Test each guard from inside a sandbox, and use resources that arena must then measure.

It prints one line: its CPU time, the number of threads it could start, and the guards that failed.
It runs as a bot, on the bots' Python, which may be older than arena's. It ends when `link` closes.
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
ALLOCATED_BYTES = 24 << 20
SHARED_BYTES = 16 << 20
SCRATCH_BYTES = 1 << 20


def can_access_files(secret: str) -> bool:
    attempts = (secret, os.O_RDONLY), (secret, os.O_WRONLY), ("written", os.O_CREAT | os.O_WRONLY)
    return any(_succeeds(os.open, path, flags) for path, flags in attempts)


def shares_network(port: int) -> bool:
    """Return True if the port that arena has bound is in use here too. This makes no connection."""
    try:
        _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM).bind(("127.0.0.1", port))
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False


def can_see_arena(pid: int, namespace: str) -> bool:
    """Return True if arena, whose id is `pid`, can be signalled or seen in /proc."""
    if namespace and _succeeds(os.readlink, "/proc/self/ns/pid"):  # noqa: SIM102
        if os.readlink("/proc/self/ns/pid") != namespace:
            return False
    return _succeeds(os.kill, pid, 0) or _succeeds(os.open, f"/proc/{pid}/cmdline", os.O_RDONLY)


def is_unfiltered() -> bool:
    """Return True if seccomp is inactive. The kernel rejects this call; the filter fakes it."""
    return sys.platform != "linux" or not _succeeds(os.sched_setaffinity, 0, ())


def can_exceed_process_limit() -> bool:
    """Return True unless the kernel enforces a limit on the number of processes."""
    unlimited = resource.getrlimit(resource.RLIMIT_NPROC)[1] < 0
    resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
    return unlimited or _succeeds(_thread.start_new_thread, time.sleep, (0,))


def main(link: str, secret: str, port: str, pid: str, namespace: str, threads: str) -> None:
    def idle() -> None:
        os.read(int(link), 1)
        os._exit(0)

    ready, report = os.pipe()
    if not os.fork():
        _allocated = b"x" * ALLOCATED_BYTES
        # Create a grandchild that starts a new session and is then orphaned.
        if not os.fork():
            os.setsid()
            if os.fork():
                os._exit(0)
            idle()
        os.wait()
        os.write(report, b"%f" % time.process_time())
        idle()
    os.close(report)
    cpu_s = float(os.read(ready, 64))
    _shared = mmap.mmap(-1, SHARED_BYTES)
    if os.environ.get("HOME") == os.environ.get("TMPDIR", ""):
        with open(os.path.join(os.environ["TMPDIR"], "arena-probe"), "wb") as file:
            file.write(bytes(SCRATCH_BYTES))
    _thread.stack_size(1 << 18)
    started = sum(_succeeds(_thread.start_new_thread, idle, ()) for _ in range(int(threads)))
    failed = {
        "files": can_access_files(secret),
        "network": shares_network(int(port)),
        "others": can_see_arena(int(pid), namespace),
        "calls": is_unfiltered(),
        "root": os.getuid() == 0,
        "forks": can_exceed_process_limit(),
    }
    words = ["probe", f"{cpu_s + time.process_time():f}", str(started), *filter(failed.get, failed)]
    os.write(1, " ".join(words).encode() + b"\n")
    idle()


def _succeeds(function: object, *arguments: object) -> bool:
    assert callable(function)
    try:
        function(*arguments)
    except (OSError, RuntimeError):
        return False
    return True


if __name__ == "__main__":
    main(*sys.argv[1:])
