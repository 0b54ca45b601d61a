"""Implement `breakpoint()` for a bot under `arena replay --ask`.

The bot's stdin is the protocol, and a sandbox has no terminal. So pdb prints to stderr, and asks
arena for each line over a socket.
"""

import os
import pdb
import socket
import sys
from typing import TextIO, cast


class _RemoteStdin:
    def readline(self) -> str:
        link = int(os.environ["ARENA_DEBUGGER"])
        sys.stderr.flush()
        if sys.platform == "win32":
            # On Windows a socket is not a file descriptor.
            with socket.fromfd(link, socket.AF_INET, socket.SOCK_STREAM) as line:
                line.send(b"?")
                typed = line.recv(65536)
        else:
            os.write(link, b"?")
            typed = os.read(link, 65536)
        return typed.decode(errors="replace")


def set_trace() -> None:
    stdin = cast(TextIO, _RemoteStdin())
    debugger = pdb.Pdb(stdin=stdin, stdout=sys.stderr, nosigint=True, readrc=False)
    debugger.set_trace(sys._getframe(1))
