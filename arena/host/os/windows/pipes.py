"""Provide non-blocking pipes. Windows can't poll a pipe, so reads and writes are left pending.

Only arena's end uses this overlapped I/O. A child's end is synchronous, as its runtime expects.
"""

import _winapi
import msvcrt
import os
from collections import deque
from contextlib import suppress

_BUFFER_BYTES = 65536
_LOCAL_ONLY = 0x8
_READ_ATTRIBUTES, _WRITE_ATTRIBUTES = 0x80, 0x100


class _Pipe:
    def __init__(self, child_rights: int, size: int) -> None:
        name = rf"\\.\pipe\hearts-arena-{os.urandom(16).hex()}"
        mode = _winapi.FILE_FLAG_OVERLAPPED | _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE
        mode |= _winapi.PIPE_ACCESS_DUPLEX
        self._handle = _winapi.CreateNamedPipe(name, mode, _LOCAL_ONLY, 1, size, size, 0, 0)
        # Node and Java query the attributes of their ends.
        rights = child_rights | _READ_ATTRIBUTES | _WRITE_ATTRIBUTES
        handle = _winapi.CreateFile(name, rights, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
        self.child_end = msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
        """The descriptor of the child's end, which the caller must close."""
        self._pending: deque[_winapi.Overlapped] = deque()

    def close(self) -> None:
        while self._pending:
            # Wait for the cancellation: the buffer must stay alive until Windows releases it.
            with suppress(OSError):
                self._pending[0].cancel()
                self._pending[0].GetOverlappedResult(True)
            self._pending.popleft()
        if self._handle:
            _winapi.CloseHandle(self._handle)
            self._handle = 0

    def _is_done(self, wait_ms: int = 0) -> bool:
        """Return whether the oldest pending operation has finished."""
        return _winapi.WaitForSingleObject(self._pending[0].event, wait_ms) == _winapi.WAIT_OBJECT_0


class ReadPipe(_Pipe):
    """A child's stdout or stderr. One read is always pending, until the child closes its end."""

    def __init__(self) -> None:
        super().__init__(_winapi.GENERIC_WRITE, _BUFFER_BYTES)
        self.ended = False
        """Whether a `read` has found no more data and the child's end closed."""
        self._start_read()

    @property
    def events(self) -> list[int]:
        """The event handles to wait on for output."""
        return [read.event for read in self._pending]

    @property
    def is_ready(self) -> bool:
        """Whether a `read` would find data, or the end of the output."""
        return self._is_done() if self._pending else not self.ended

    def read(self) -> bytes:
        """Return all that has arrived. A pending read takes only one write, so this loops."""
        data = b""
        with suppress(BrokenPipeError):
            while self._pending and len(data) < _BUFFER_BYTES and self._is_done():
                done = self._pending.popleft()
                done.GetOverlappedResult(True)
                data += done.getbuffer() or b""
                self._start_read()
        self.ended = not (data or self._pending)
        return data

    def _start_read(self) -> None:
        self._pending.append(_winapi.ReadFile(self._handle, _BUFFER_BYTES, overlapped=True)[0])


class WritePipe(_Pipe):
    """A child's stdin. It has no buffer, so a write is pending until the child has read it all."""

    def __init__(self) -> None:
        super().__init__(_winapi.GENERIC_READ, 0)
        self._sizes: deque[int] = deque()

    def write(self, data: bytes) -> int:
        """Send all of `data`, or none if the backlog is full. Raise BrokenPipeError if closed."""
        if not data or self.unread_bytes() >= _BUFFER_BYTES:
            return 0
        self._pending.append(_winapi.WriteFile(self._handle, data, overlapped=True)[0])
        self._sizes.append(len(data))
        return len(data)

    def unread_bytes(self, wait_ms: int = 0) -> int:
        while self._pending and self._is_done(wait_ms):
            self._sizes.popleft()
            with suppress(BrokenPipeError):
                self._pending.popleft().GetOverlappedResult(True)
        return sum(self._sizes) if self._pending else 0
