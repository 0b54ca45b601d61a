"""The line over which a bot in the debugger asks for what is typed."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def debugger_link() -> Iterator[tuple[socket.socket, int]]:
    """Our end, which never blocks, and a descriptor for the bot to inherit."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        # Above the descriptors that a sandbox's shell rearranges.
        descriptor = fcntl.fcntl(theirs, fcntl.F_DUPFD_CLOEXEC, 20)
        try:
            yield ours, descriptor
        finally:
            os.close(descriptor)
