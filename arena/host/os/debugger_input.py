"""Open the socket over which a bot in the debugger asks for the user's keyboard input."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform != "win32":
    import fcntl


@contextmanager
def open_debugger_socket() -> Iterator[tuple[socket.socket, int]]:
    """Yield arena's end of the socket, which never blocks, and a descriptor for the bot."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        if sys.platform == "win32":
            yield ours, theirs.fileno()
        else:
            # Move the bot's end above the descriptors that the sandbox script redirects.
            with socket.socket(fileno=fcntl.fcntl(theirs, fcntl.F_DUPFD_CLOEXEC, 20)) as higher:
                yield ours, higher.fileno()
