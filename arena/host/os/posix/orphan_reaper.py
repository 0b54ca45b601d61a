"""Kill the bots of a process that was itself killed. This is a standalone script.

It reads `+GROUP` and `-GROUP` lines, and kills the remaining groups when its parent exits.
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
