"""Define the views: what a seat knows when it is asked to pass or play."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from arena.sdk.cards import RANK_OF


class Trick(NamedTuple):
    """A finished trick. `cards` are in the order played, starting with the leader's."""

    leader: int
    cards: list[str]
    winner: int


class PassView:
    """What a seat knows when it passes. `totals` is indexed by seat."""

    seat: int
    deal: int
    direction: str
    hand: list[str]
    totals: list[int]
    time_left_ms: int | None = None
    bank_left_ms: int | None = None
    weigh: Sequence[str] = ()
    """The choices that a coach must give values for, in a review."""

    def __init__(self, message: dict[str, Any]) -> None:
        self.__dict__ = message

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.__dict__})"


class PlayView(PassView):
    """What a seat knows when it plays. `points` are those taken so far in this deal, by seat."""

    legal: list[str]
    leader: int
    trick: list[str]
    passed: list[str]
    received: list[str]
    hearts_broken: bool
    points: list[int]

    # These properties are not cached, since a bot may mutate the values that it gets.

    @property
    def tricks(self) -> list[Trick]:
        """The finished tricks of this deal."""
        # Use tuple.__new__, since calling Trick would take twice as long.
        new, tricks = tuple.__new__, self.__dict__["tricks"]
        return [new(Trick, (t["leader"], t["cards"], t["winner"])) for t in tricks]

    @property
    def played(self) -> list[tuple[int, str]]:
        """Every card played in this deal with its seat, in order, the open trick included."""
        played = []
        for trick in self._with_open_trick():
            seat = trick["leader"]
            for card in trick["cards"]:
                played.append((seat % 4, card))
                seat += 1
        return played

    @property
    def unseen(self) -> list[str]:
        """The cards that the other three still hold."""
        seen = [*self.hand, *self.trick]
        for trick in self.__dict__["tricks"]:
            seen += trick["cards"]
        left = RANK_OF.copy()
        for card in seen:
            left.pop(card, None)
        return list(left)

    @property
    def voids(self) -> list[set[str]]:
        """The suits that each seat has failed to follow."""
        voids: list[set[str]] = [set(), set(), set(), set()]
        move, led = 0, ""
        for trick in self._with_open_trick():
            first = move
            for card in trick["cards"]:
                if move % 4 == 0:
                    led = card[1]
                elif card[1] != led:
                    voids[(trick["leader"] + move - first) % 4].add(led)
                move += 1
        return voids

    def _with_open_trick(self) -> list[dict[str, Any]]:
        return [*self.__dict__["tricks"], {"leader": self.leader, "cards": self.trick}]
