"""Stored games as the decisions in them, to learn from. docs/training.md describes the fields."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from arena.common.errors import InputError
from arena.hearts.cards import NAMES, mask_of, names_of
from arena.hearts.game import Game
from arena.hearts.player import Message
from arena.hearts.record import LAST_CARD, GameRecord
from arena.hearts.referee import places_for_json, play_game
from arena.hearts.rules import Rules
from arena.hearts.scripted_player import ScriptedPlayer
from arena.protocol import as_sent
from arena.stats.outcomes import score_of
from arena.store import game_pack
from arena.store.game_pack import PackedGame

Decision = dict[str, Any]


def decisions_in(folder: Path, bot: str | None = None) -> Iterator[Decision]:
    """Of a run or a feedback folder, one game's at a time."""
    for rules, game, in_run in game_pack.all_in(folder, bot):
        seats = [seat for seat, name in enumerate(game.names) if bot in (None, name)]
        for decision in in_game(rules, game, seats):
            if "versions" in in_run:
                decision["version"] = in_run["versions"][decision["seat"]]
            yield decision


def in_game(rules: Rules, game: PackedGame, seats: Sequence[int]) -> list[Decision]:
    """In the order in which they were made. The stand-in's are nobody's, and are left out."""
    record, found = game.record, list[Decision]()
    players = [
        _Witness(game, seat, found) if seat in seats else ScriptedPlayer(record, seat)
        for seat in range(4)
    ]
    try:
        again = play_game(Game(rules, lambda n: record.deals[n - 1].hands), players, game.seeds)
    except (IndexError, StopIteration):
        again = None
    if again is None or (again.deals, again.places) != (record.deals, record.places):
        raise InputError(
            f"Game {game.id} is damaged: its moves do not give its result. Ask for the folder "
            "again, or check a run with `arena verify`."
        )
    return found


class _Witness(ScriptedPlayer):
    def __init__(self, game: PackedGame, seat: int, found: list[Decision]) -> None:
        super().__init__(game.record, seat)
        self._game, self._found = game, found
        self._in_the_game = _game_outcome(game.record, seat)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        cards, note = super().choose_pass(view)
        self._keep(view, "pass", 0, names_of(mask_of(cards)), note)
        return cards, note

    def choose_card(self, view: Message) -> tuple[int, str]:
        card, note = super().choose_card(view)
        table = view["trick"]
        kind = "lead" if not table else "follow" if NAMES[card][1] == table[0][1] else "discard"
        self._keep(view, kind, len(view["tricks"]) + 1, NAMES[card], note)
        return card, note

    def _keep(self, view: Message, kind: str, trick: int, choice: object, note: str) -> None:
        deal, seat = self._record.deals[view["deal"] - 1], self._seat
        outcome = {
            "took_trick": deal.winners[trick - 1] == seat if trick else None,
            "points": deal.points[seat],
            "moon": deal.moon,
            "stand_in": self._record.by_stand_in(seat, view["deal"], LAST_CARD),
            **self._in_the_game,
        }
        self._found.append(
            {
                "game": self._game.id,
                "deal": view["deal"],
                "trick": trick,
                "seat": seat,
                "bot": self._game.names[seat],
                "kind": kind,
                "view": as_sent(view),
                "legal": [*view["legal" if trick else "hand"]],
                "choice": choice,
                "note": note,
                "outcome": outcome,
            }
        )


def _game_outcome(record: GameRecord, seat: int) -> dict[str, Any]:
    place, score = places_for_json([record.places[seat], score_of(record.places[seat])])
    forfeited = any(fault.seat == seat for fault in record.faults)
    return {"total": record.totals[seat], "place": place, "score": score, "forfeited": forfeited}
