"""Define the referee's interface to a seat, and the stand-in that takes over a forfeited one."""

from collections.abc import Sequence
from typing import Any, Protocol

from arena.common.faults import Forfeit
from arena.hearts.cards import NUMBERS

Message = dict[str, Any]
"""A protocol message without its id. Its lists may be mutated after the call returns."""


class Player(Protocol):
    """A seat as the referee sees it.

    `start`, `choose_*` and `finish` may raise Forfeit. `choose_*` also return a note, or "".
    """

    def start(self, message: Message) -> None: ...

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]: ...

    def choose_card(self, view: Message) -> tuple[int, str]: ...

    def tell(self, message: Message) -> None: ...

    def finish(self) -> None:
        """Handle the end of play. `game_end` follows unless this raises."""

    def dismiss(self, forfeit: Forfeit) -> None:
        """Remove the player, which has forfeited, from the rest of this game."""


def _by_rank(names: Sequence[str]) -> list[int]:
    return sorted((NUMBERS[name] for name in names), key=lambda card: (card % 13, card))


class StandIn:
    """A Player that passes its highest cards and plays its lowest. Stored games depend on that."""

    def start(self, message: Message) -> None:
        pass

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        return _by_rank(view["hand"])[-3:], ""

    def choose_card(self, view: Message) -> tuple[int, str]:
        return _by_rank(view["legal"])[0], ""

    def tell(self, message: Message) -> None:
        pass

    def finish(self) -> None:
        pass

    def dismiss(self, forfeit: Forfeit) -> None:
        pass
