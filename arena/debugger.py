"""What `breakpoint()` calls in a bot under `arena replay --ask`.

The bot's stdin is the protocol, and a sandbox has no terminal. So pdb prints to stderr, and asks
arena for each line over a socket.
"""

import os
import pdb
import sys
from typing import TextIO, cast


class _Keyboard:
    def readline(self) -> str:
        descriptor = int(os.environ["ARENA_DEBUGGER"])
        sys.stderr.flush()
        os.write(descriptor, b"?")
        return os.read(descriptor, 65536).decode(errors="replace")


def set_trace() -> None:
    keyboard = cast(TextIO, _Keyboard())
    debugger = pdb.Pdb(stdin=keyboard, stdout=sys.stderr, nosigint=True, readrc=False)
    debugger.set_trace(sys._getframe(1))
