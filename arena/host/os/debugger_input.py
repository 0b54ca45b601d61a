"""The line over which a bot in the debugger asks for what is typed."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform != "win32":
    import fcntl


@contextmanager
def debugger_link() -> Iterator[tuple[socket.socket, int]]:
    """Our end, which never blocks, and a descriptor for the bot to inherit."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        if sys.platform == "win32":
            yield ours, theirs.fileno()
        else:
            # Above the descriptors that a sandbox's shell rearranges.
            with socket.socket(fileno=fcntl.fcntl(theirs, fcntl.F_DUPFD_CLOEXEC, 20)) as higher:
                yield ours, higher.fileno()
