"""Holds what a job and a meter must see. Runs as a bot would, and ends when its stdin closes.

It prints one line: the CPU that it has used, the threads that it got, and its child's id. With no
sandbox all doors are open, so it tries none.
"""

import _thread
import os
import subprocess
import sys
import time

PROCESSES = 2
BALLAST_BYTES = 24 << 20
SHARED_BYTES = SCRATCH_BYTES = 0
# Several ticks of the system's timer, so that a clock that stands still can't pass.
_LEAST_CPU_S = 0.05
_CHILD = (
    f"import os; held = b'x' * {BALLAST_BYTES}; os.write(1, b'%d' % os.getpid()); os.read(0, 1)"
)


def main(*facts: str) -> None:
    child = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _CHILD], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    threads, held = int(facts[-1]), _thread.allocate_lock()
    held.acquire()
    _thread.stack_size(1 << 18)
    for _ in range(threads):
        _thread.start_new_thread(held.acquire, ())
    deadline = time.monotonic() + 1
    while time.process_time() < _LEAST_CPU_S and time.monotonic() < deadline:
        pass
    assert child.stdout
    pid = int(os.read(child.stdout.fileno(), 20))
    os.write(1, b"trial %f %d %d\n" % (max(time.process_time(), _LEAST_CPU_S), threads, pid))
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
