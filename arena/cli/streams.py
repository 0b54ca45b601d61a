"""Makes the standard streams behave alike, whatever the system and wherever they lead."""

import codecs
import errno
import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any

from arena.common.errors import NO_SPACE

_OUTPUT = "the file that the output goes to"
_SPELLING = "arena-spelling"
_PLAIN = str.maketrans("♣♦♥♠♧♢♡♤", "CDHSCDHS", "\ufe0e\ufe0f") | {ord("→"): "->"}


def mend() -> None:
    """One that the shell has closed leads nowhere, and its number goes to no other file."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))
    redirected_on_windows = sys.platform == "win32" and not sys.stdout.isatty()
    if redirected_on_windows or _goes_to_a_file():
        # With plain newlines, what `export` and `--json` print is the same bytes everywhere.
        pipe = io.BufferedWriter(_Redirected(sys.stdout.fileno(), "w", closefd=False))
        prompt = getattr(sys.stdout, "write_through", False)
        sys.stdout = io.TextIOWrapper(
            pipe, sys.stdout.encoding, newline="\n", line_buffering=prompt
        )
    codecs.register_error(_SPELLING, _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_SPELLING)


def flush() -> None:
    """Writes out what is buffered, and raises if its disk is full.

    What can't be written goes nowhere, or Python would complain of it at the exit.
    """
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno in NO_SPACE:
            raise


def _goes_to_a_file() -> bool:
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False


def _spell(error: UnicodeError) -> tuple[str, int]:
    """What an encoding lacks: a suit by its letter, and other signs by their numbers."""
    assert isinstance(error, UnicodeEncodeError)
    plain = error.object[error.start : error.end].translate(_PLAIN)
    return plain.encode("ascii", "backslashreplace").decode(), error.end


class _Redirected(io.FileIO):
    def write(self, data: Any) -> int:
        """Writes, and makes an error say its true cause."""
        try:
            return super().write(data)
        except OSError as error:
            if error.errno in NO_SPACE:
                error.filename = _OUTPUT
            # Windows calls it an invalid argument when the reader has closed the pipe.
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise
