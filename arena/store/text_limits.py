"""Limit how much of a bot's own text is kept. Each bot has its own allowance."""

from collections import Counter
from collections.abc import Callable, Sequence

from arena.hearts.record import GameRecord, Note

NOTE_BYTES_PER_DEAL = 2800
"""The allowance for notes, which fits the longest ASCII note on each move. It is per deal,
so that the order in which games finish changes nothing."""
LOG_BYTES = 1_000_000
"""The allowance for logs of games that a bot does not forfeit. The first log over it is kept."""
FORFEIT_LOGS = 100
"""The number of a bot's forfeits whose logs are kept. They are those with the lowest game ids."""

_OVER_LIMIT = (
    f"[arena] Its notes in this deal pass {NOTE_BYTES_PER_DEAL:,} bytes. The rest are left out."
)


def size_of(text: str) -> int:
    return len(text.encode())


def notes_to_store(notes: Sequence[Note]) -> tuple[Note, ...]:
    """Keep the notes that fit the allowance. The first that does not is replaced by a notice."""
    used: Counter[tuple[int, int]] = Counter()
    kept = []
    for note in notes:
        key = note.seat, note.deal
        if used[key] <= NOTE_BYTES_PER_DEAL:
            used[key] += size_of(note.text)
            fits = used[key] <= NOTE_BYTES_PER_DEAL
            kept.append(note if fits else note._replace(text=_OVER_LIMIT))
    return tuple(kept)


def strip_bot_text(record: GameRecord) -> GameRecord:
    return record._replace(faults=tuple(fault.redacted() for fault in record.faults), notes=())


class TextBudget:
    """The bytes that each bot's notes and fault messages may take in one file of games."""

    def __init__(self, max_bytes: int, size: Callable[[object], int]) -> None:
        self._max_bytes, self._size = max_bytes, size
        self._used: Counter[str] = Counter()
        self.exceeded: set[str] = set()
        """The names of the bots whose text exceeded the budget."""

    def fit(self, record: GameRecord, names: Sequence[str]) -> GameRecord:
        """Replace the text that does not fit by a notice. A seat keeps all its notes or none."""
        notice = "[arena] Its message is in faults.csv."
        faults = tuple(
            f if self._reserve(names[f.seat], f) else f.redacted()._replace(message=notice)
            for f in record.faults
        )
        notes: list[Note] = []
        for seat, name in enumerate(names):
            own = [note for note in record.notes if note.seat == seat]
            if own and not self._reserve(name, own):
                own = [own[0]._replace(text="[arena] Its notes in this game did not fit here.")]
            notes += own
        notes.sort(key=lambda note: (note.deal, note.move))
        return record._replace(faults=faults, notes=tuple(notes))

    def _reserve(self, name: str, text: object) -> bool:
        used = self._used[name] + self._size(text)
        if used > self._max_bytes:
            self.exceeded.add(name)
            return False
        self._used[name] = used
        return True
