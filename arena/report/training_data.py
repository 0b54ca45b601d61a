"""Turn stored games into the decisions made in them. docs/training.md describes the fields."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from arena.common.errors import InputError
from arena.hearts.cards import NAMES, mask_of, names_of
from arena.hearts.game import Game
from arena.hearts.player import Message
from arena.hearts.record import LAST_CARD
from arena.hearts.referee import places_for_json, play_game
from arena.hearts.rules import Rules
from arena.hearts.scripted_player import ScriptedPlayer
from arena.protocol import as_sent
from arena.stats.outcomes import score_of
from arena.store import game_pack
from arena.store.game_pack import PackedGame

Decision = dict[str, Any]


def read_decisions(folder: Path, bot: str | None = None) -> Iterator[Decision]:
    """Yield the decisions in a run or a feedback folder, reading one game at a time."""
    for rules, game, run_fields in game_pack.read_games(folder, bot):
        seats = [seat for seat, name in enumerate(game.names) if bot in (None, name)]
        for decision in extract_decisions(rules, game, seats):
            if "versions" in run_fields:
                decision["version"] = run_fields["versions"][decision["seat"]]
            yield decision


def extract_decisions(rules: Rules, game: PackedGame, seats: Sequence[int]) -> list[Decision]:
    """Return these seats' decisions in playing order, except those made after a forfeit."""
    record, decisions = game.record, list[Decision]()
    players = [
        _DecisionRecorder(game, seat, decisions) if seat in seats else ScriptedPlayer(record, seat)
        for seat in range(4)
    ]
    try:
        replayed = play_game(Game(rules, lambda n: record.deals[n - 1].hands), players, game.seeds)
    except (IndexError, StopIteration):
        replayed = None
    if replayed is None or (replayed.deals, replayed.places) != (record.deals, record.places):
        raise InputError(
            f"Game {game.id} is damaged: its moves do not give its result. Ask for the folder "
            "again, or check a run with `arena verify`."
        )
    return decisions


class _DecisionRecorder(ScriptedPlayer):
    def __init__(self, game: PackedGame, seat: int, decisions: list[Decision]) -> None:
        super().__init__(game.record, seat)
        self._game, self._decisions = game, decisions
        record = game.record
        place, score = places_for_json([record.places[seat], score_of(record.places[seat])])
        self._game_outcome = {"total": record.totals[seat], "place": place, "score": score}
        self._game_outcome["forfeited"] = any(fault.seat == seat for fault in record.faults)

    def choose_pass(self, view: Message) -> tuple[Sequence[int], str]:
        cards, note = super().choose_pass(view)
        self._add_decision(view, "pass", 0, names_of(mask_of(cards)), note)
        return cards, note

    def choose_card(self, view: Message) -> tuple[int, str]:
        card, note = super().choose_card(view)
        table = view["trick"]
        kind = "lead" if not table else "follow" if NAMES[card][1] == table[0][1] else "discard"
        self._add_decision(view, kind, len(view["tricks"]) + 1, NAMES[card], note)
        return card, note

    def _add_decision(
        self, view: Message, kind: str, trick: int, choice: object, note: str
    ) -> None:
        deal, seat = self._record.deals[view["deal"] - 1], self._seat
        outcome = {
            "took_trick": deal.winners[trick - 1] == seat if trick else None,
            "points": deal.points[seat],
            "moon": deal.moon,
            "stand_in": self._record.by_stand_in(seat, view["deal"], LAST_CARD),
            **self._game_outcome,
        }
        self._decisions.append(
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
