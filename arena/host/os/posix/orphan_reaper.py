"""Kill the bots of a process that was itself killed. This is a script of its own.

It reads `+GROUP` and `-GROUP` lines. Its input ends when its parent does, however that happens.
"""

import contextlib
import os
import signal
import sys


def main() -> None:
    groups = set()
    for line in sys.stdin:
        if line[0] == "+":
            groups.add(int(line[1:]))
        else:
            groups.discard(int(line[1:]))
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main()
