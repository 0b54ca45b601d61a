"""What happened in one game. The store keeps these fields by position: add only at the end."""

from typing import Literal, NamedTuple

FaultKind = Literal["startup", "timeout", "crash", "protocol", "illegal", "resource"]

# A move is the number of cards already played in the deal, or one of these.
BEFORE_GAME = -2
PASSING = -1
AFTER_GAME = 52


class DealRecord(NamedTuple):
    hands: tuple[int, ...]
    """Masks by seat, as dealt."""
    passes: tuple[int, ...]
    plays: bytes
    """The 52 cards in the order played."""
    leader: int
    winners: bytes
    points: tuple[int, ...]
    moon: int | None


class Fault(NamedTuple):
    seat: int
    kind: FaultKind
    deal: int
    move: int
    message: str

    @property
    def trick(self) -> int:
        """Counted from 1; 0 before the first."""
        return min(self.move // 4 + 1, 13)


class Note(NamedTuple):
    seat: int
    deal: int
    move: int
    text: str


class GameRecord(NamedTuple):
    deals: tuple[DealRecord, ...]
    totals: tuple[int, ...]
    places: tuple[float, ...]
    faults: tuple[Fault, ...]
    notes: tuple[Note, ...]
