"""What a bot printed during one game, in bounded memory."""

from collections.abc import Callable

from arena.text import printable

HEAD_BYTES = 4096
TAIL_BYTES = 8192
_ENDING_LINES = 20
_ENDING_CHARACTERS = 1500
_ENDING = " Its last output:\n"

Echo = Callable[[bytes], None]


def without_ending(message: str) -> str:
    """A message less the bot's own output, which `Log.ending` added to it."""
    return message.partition(_ENDING)[0]


class Output:
    def __init__(self, folder: str, echo: Echo | None = None) -> None:
        self._echo = echo
        # Paths in tracebacks are cut to the bot's own, so that they read the same in every run.
        self._folder = folder.rstrip("/") + "/"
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
        if self._dropped:
            gap = f"\n[{self._dropped:,} bytes left out]\n".encode()
            kept = kept[:HEAD_BYTES] + gap + kept[HEAD_BYTES:]
        text = kept.decode("utf-8", "replace").replace("\r\n", "\n")
        return printable(text.replace(f'"{self._folder}', '"'))

    def ending(self) -> str:
        """The last lines, to follow a sentence; nothing if the log is empty."""
        lines = self.text().rstrip().splitlines()[-_ENDING_LINES:]
        return _ENDING + "\n".join(lines)[-_ENDING_CHARACTERS:] if lines else ""

    def clear(self) -> None:
        self._kept.clear()
        self._dropped = 0
