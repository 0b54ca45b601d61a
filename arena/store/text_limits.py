"""How much of a bot's own text is kept. Each bot has an allowance, and can use up no other's."""

from collections import Counter
from collections.abc import Callable, Sequence

from arena.hearts.record import Fault, GameRecord, Note

NOTE_BYTES_PER_DEAL = 2800
"""Enough for the longest ASCII note on each move. It goes by deal, so that the order in which games
finish changes nothing."""
LOG_BYTES = 1_000_000
"""Of the games that it does not forfeit. The log that passes this is the last."""
FORFEIT_LOGS = 100
"""Those of its first forfeits, by the games' numbers."""

_OVER = f"[arena] Its notes in this deal pass {NOTE_BYTES_PER_DEAL:,} bytes. The rest are left out."


def size_of(text: str) -> int:
    return len(text.encode())


def notes_to_store(notes: Sequence[Note]) -> tuple[Note, ...]:
    """The first that does not fit says so instead."""
    used: Counter[tuple[int, int]] = Counter()
    kept = []
    for note in notes:
        key = note.seat, note.deal
        if used[key] <= NOTE_BYTES_PER_DEAL:
            used[key] += size_of(note.text)
            kept.append(note if used[key] <= NOTE_BYTES_PER_DEAL else note._replace(text=_OVER))
    return tuple(kept)


def wordless(record: GameRecord) -> GameRecord:
    return record._replace(faults=tuple(fault.redacted() for fault in record.faults), notes=())


class Shares:
    """The room for each bot's notes and fault messages in one file of games."""

    def __init__(self, each: int, size: Callable[[object], int]) -> None:
        self._each, self._size = each, size
        self._used: Counter[str] = Counter()
        self.exceeded: set[str] = set()
        """The names of the bots of which something was left out."""

    def fit(self, record: GameRecord, names: Sequence[str]) -> GameRecord:
        """A seat's notes stay or go together. What goes leaves a line that says so."""
        faults = tuple(
            fault if self._admits(names[fault.seat], fault) else _without_message(fault)
            for fault in record.faults
        )
        notes: list[Note] = []
        for seat, name in enumerate(names):
            own = [note for note in record.notes if note.seat == seat]
            if own and not self._admits(name, own):
                own = [own[0]._replace(text="[arena] Its notes in this game did not fit here.")]
            notes += own
        notes.sort(key=lambda note: (note.deal, note.move))
        return record._replace(faults=faults, notes=tuple(notes))

    def _admits(self, name: str, words: object) -> bool:
        used = self._used[name] + self._size(words)
        if used > self._each:
            self.exceeded.add(name)
            return False
        self._used[name] = used
        return True


def _without_message(fault: Fault) -> Fault:
    return fault.redacted()._replace(message="[arena] Its message is in faults.csv.")
