"""Define the record of a game. The store keeps these fields by position: add only at the end."""

from typing import NamedTuple

from arena.common.faults import Details, Forfeit, Kind, with_output

# A move is the number of cards already played in the deal, or one of these.
BEFORE_GAME = -2
PASSING = -1
AFTER_GAME = 52
LAST_CARD = 51


class DealRecord(NamedTuple):
    hands: tuple[int, ...]
    """The hands as dealt, as a mask for each seat."""
    passes: tuple[int, ...]
    plays: bytes
    """The 52 cards in the order played."""
    leader: int
    winners: bytes
    points: tuple[int, ...]
    moon: int | None

    def seat_of(self, move: int) -> int:
        """Return the seat that played the card with this index in `plays`."""
        return ((self.winners[move // 4 - 1] if move >= 4 else self.leader) + move) % 4

    def first_differences(self, other: "DealRecord") -> list[tuple[int, int]]:
        """Return the seat and move at which two plays of one shuffle first differ, if they do.

        Passes are simultaneous, so there may be several.
        """
        passes = [(seat, PASSING) for seat in range(4) if self.passes[seat] != other.passes[seat]]
        if passes or self.plays == other.plays:
            return passes
        move = next(move for move in range(52) if self.plays[move] != other.plays[move])
        return [(self.seat_of(move), move)]


class Fault(NamedTuple):
    """A Forfeit, with the seat, deal and move at which it happened."""

    seat: int
    kind: Kind
    deal: int
    move: int
    message: str
    """The text that the entrant saw, stored so that rewording a message alters no stored run."""
    cause: str = ""
    """The key of the forfeit's cause. It is empty in format 1, which kept only the message."""
    details: Details = {}
    output: str = ""

    @classmethod
    def from_forfeit(cls, forfeit: Forfeit, seat: int, deal: int, move: int) -> "Fault":
        why = forfeit.message, forfeit.cause, forfeit.details, forfeit.output
        return cls(seat, forfeit.kind, deal, move, *why)

    def to_forfeit(self) -> Forfeit:
        return Forfeit(self.kind, self.message, self.cause, self.details, self.output)

    def redacted(self) -> "Fault":
        """Return a copy without anything that could quote the bot."""
        return Fault(self.seat, self.kind, self.deal, self.move, "")

    @property
    def full_message(self) -> str:
        return with_output(self.message, self.output)

    @property
    def trick(self) -> int:
        """The trick's number, counted from 1, or 0 before the first."""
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

    def by_stand_in(self, seat: int, deal: int, move: int) -> bool:
        """Return whether this seat had forfeited at or before this move."""
        return any(f.seat == seat and (f.deal, f.move) <= (deal, move) for f in self.faults)
