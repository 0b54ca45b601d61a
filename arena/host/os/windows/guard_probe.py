"""Use resources that the job and arena must then measure. This runs as a bot until stdin closes.

It prints one line: its CPU time, the number of threads it started, and its child's id. Windows has
no sandbox, so there are no other guards to test.
"""

import _thread
import os
import subprocess
import sys
import time

PROCESSES = 2
ALLOCATED_BYTES = 24 << 20
SHARED_BYTES = SCRATCH_BYTES = 0
# Use several timer ticks of CPU time, so that a stuck clock fails the check.
_MIN_CPU_S = 0.05
_CHILD = (
    f"import os; held = b'x' * {ALLOCATED_BYTES}; os.write(1, b'%d' % os.getpid()); os.read(0, 1)"
)


def main(*arguments: str) -> None:
    child = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _CHILD], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    threads, lock = int(arguments[-1]), _thread.allocate_lock()
    lock.acquire()
    _thread.stack_size(1 << 18)
    for _ in range(threads):
        _thread.start_new_thread(lock.acquire, ())
    deadline = time.monotonic() + 1
    while time.process_time() < _MIN_CPU_S and time.monotonic() < deadline:
        pass
    assert child.stdout
    pid = int(os.read(child.stdout.fileno(), 20))
    os.write(1, b"probe %f %d %d\n" % (max(time.process_time(), _MIN_CPU_S), threads, pid))
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
