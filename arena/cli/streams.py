"""Make the standard streams behave the same on every system, redirected or not."""

import codecs
import errno
import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any

from arena.common.errors import NO_SPACE

_OUTPUT_NAME = "the file that the output goes to"
_ERROR_HANDLER = "arena-ascii"
_TO_ASCII = str.maketrans("♣♦♥♠♧♢♡♤", "CDHSCDHS", "\ufe0e\ufe0f") | {ord("→"): "->"}


def configure() -> None:
    """Set up the streams. Reopen closed ones on the null device, so no file reuses their fd."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))
    redirected_on_windows = sys.platform == "win32" and not sys.stdout.isatty()
    if redirected_on_windows or _stdout_is_file():
        # Use LF line endings, so that `export` and `--json` print the same bytes on every system.
        pipe = io.BufferedWriter(_RedirectedOutput(sys.stdout.fileno(), "w", closefd=False))
        unbuffered = getattr(sys.stdout, "write_through", False)
        sys.stdout = io.TextIOWrapper(
            pipe, sys.stdout.encoding, newline="\n", line_buffering=unbuffered
        )
    codecs.register_error(_ERROR_HANDLER, _replace_unencodable)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERROR_HANDLER)


def flush() -> None:
    """Flush stdout, and raise if its disk is full.

    Output that can't be written is discarded, or Python would report the error again at exit.
    """
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno in NO_SPACE:
            raise


def _stdout_is_file() -> bool:
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False


def _replace_unencodable(error: UnicodeError) -> tuple[str, int]:
    """Replace unencodable characters: suits and arrows by ASCII, and the rest by escapes."""
    assert isinstance(error, UnicodeEncodeError)
    plain = error.object[error.start : error.end].translate(_TO_ASCII)
    return plain.encode("ascii", "backslashreplace").decode(), error.end


class _RedirectedOutput(io.FileIO):
    def write(self, data: Any) -> int:
        """Write the data, and translate full-disk and closed-pipe errors into clearer ones."""
        try:
            return super().write(data)
        except OSError as error:
            if error.errno in NO_SPACE:
                error.filename = _OUTPUT_NAME
            # Windows reports EINVAL when the reader has closed the pipe.
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise
