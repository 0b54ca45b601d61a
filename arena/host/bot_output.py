"""Keep the start and the end of what a bot printed during one game, in bounded memory."""

import os
from collections.abc import Callable

from arena.common.text import printable

HEAD_BYTES = 4096
TAIL_BYTES = 8192
_LAST_LINES = 20
_LAST_CHARACTERS = 1500

Echo = Callable[[bytes], None]


class Output:
    def __init__(self, folder: str, echo: Echo | None = None) -> None:
        self._echo = echo
        # Strip this prefix from paths in tracebacks, so that they are the same in every run.
        self._folder = os.path.join(folder, "")
        self._kept = bytearray()
        self._dropped = 0

    def add(self, data: bytes) -> None:
        if self._echo and data:
            self._echo(data)
        self._kept += data
        excess = len(self._kept) - HEAD_BYTES - TAIL_BYTES
        if excess > 0:
            del self._kept[HEAD_BYTES : HEAD_BYTES + excess]
            self._dropped += excess

    def text(self) -> str:
        kept = self._kept
        if not kept:
            return ""
        if self._dropped:
            gap = f"\n[{self._dropped:,} bytes left out]\n".encode()
            kept = kept[:HEAD_BYTES] + gap + kept[HEAD_BYTES:]
        text = kept.decode("utf-8", "replace").replace("\r\n", "\n")
        return printable(text.replace(f'"{self._folder}', '"'))

    def last_lines(self) -> str:
        """Return the last lines, which are stored with a fault."""
        lines = self.text().rstrip().splitlines()[-_LAST_LINES:]
        return "\n".join(lines)[-_LAST_CHARACTERS:]

    def clear(self) -> None:
        self._kept.clear()
        self._dropped = 0
