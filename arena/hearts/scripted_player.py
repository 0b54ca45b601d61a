"""Play a stored game again through the referee."""

from collections.abc import Sequence

from arena.hearts.cards import cards_of
from arena.hearts.player import Message, StandIn
from arena.hearts.record import AFTER_GAME, BEFORE_GAME, PASSING, GameRecord


class ScriptedPlayer(StandIn):
    """A Player that makes one seat's recorded choices, and forfeits where that seat did."""

    def __init__(self, record: GameRecord, seat: int) -> None:
        self._record = record
        self._seat = seat
        self._fault = next((fault for fault in record.faults if fault.seat == seat), None)
        self._notes = {
            (note.deal, note.move): note.text for note in record.notes if note.seat == seat
        }

    def start(self, message: Message) -> None:
        self._replay_move(1, BEFORE_GAME)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        note = self._replay_move(view["deal"], PASSING)
        return cards_of(self._record.deals[view["deal"] - 1].passes[self._seat]), note

    def choose_card(self, view: Message) -> tuple[int, str]:
        move = 4 * len(view["tricks"]) + len(view["trick"])
        note = self._replay_move(view["deal"], move)
        return self._record.deals[view["deal"] - 1].plays[move], note

    def finish(self) -> None:
        self._replay_move(len(self._record.deals), AFTER_GAME)

    def _replay_move(self, deal: int, move: int) -> str:
        if self._fault and (self._fault.deal, self._fault.move) == (deal, move):
            raise self._fault.to_forfeit()
        return self._notes.get((deal, move), "")
