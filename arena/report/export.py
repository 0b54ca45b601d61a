"""Convert stored games to plain JSON data. docs/results.md describes the fields."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from arena.hearts.cards import NAMES, names_of
from arena.hearts.record import PASSING, DealRecord, GameRecord
from arena.hearts.referee import places_for_json
from arena.hearts.rules import Rules
from arena.store import game_pack


def read_games(folder: Path, bot: str | None = None) -> Iterator[dict[str, Any]]:
    """Yield the games in a run or a feedback folder, one at a time."""
    for rules, game, run_fields in game_pack.read_games(folder, bot):
        yield {"game": game.id, **run_fields, **record_data(rules, game.names, game.record)}


def record_data(rules: Rules, names: Sequence[str], record: GameRecord) -> dict[str, Any]:
    """Return the fields of a game that do not depend on a run."""
    return {
        "bots": list(names),
        "totals": list(record.totals),
        "places": places_for_json(record.places),
        "faults": [
            {
                "seat": fault.seat,
                "bot": names[fault.seat],
                "kind": fault.kind,
                "deal": fault.deal,
                "trick": fault.trick,
                "message": fault.full_message,
            }
            for fault in record.faults
        ],
        "deals": [
            {
                "direction": rules.direction(number),
                "hands": [names_of(hand) for hand in deal.hands],
                "passes": [names_of(cards) for cards in deal.passes],
                "tricks": trick_data(deal),
                "points": list(deal.points),
                "moon": deal.moon,
            }
            for number, deal in enumerate(record.deals, start=1)
        ],
        "notes": [
            {
                "seat": note.seat,
                "deal": note.deal,
                "trick": 0 if note.move == PASSING else note.move // 4 + 1,
                "note": note.text,
            }
            for note in record.notes
        ],
        "stand_in": list(_stand_in_moves(record)),
    }


def _stand_in_moves(record: GameRecord) -> Iterator[dict[str, Any]]:
    """Yield what the stand-in passed and played, for each seat and deal in which it did."""
    for fault in record.faults:
        seat = fault.seat
        for number, deal in enumerate(record.deals[fault.deal - 1 :], start=fault.deal):
            leaders = deal.leader, *deal.winners[:-1]
            moves = (4 * trick + (seat - leader) % 4 for trick, leader in enumerate(leaders))
            played = [NAMES[deal.plays[m]] for m in moves if record.by_stand_in(seat, number, m)]
            passed = deal.passes[seat] if record.by_stand_in(seat, number, PASSING) else 0
            if played:
                yield {"seat": seat, "deal": number, "passed": names_of(passed), "played": played}


def trick_data(deal: DealRecord) -> list[dict[str, Any]]:
    return [
        {
            "leader": deal.winners[trick - 1] if trick else deal.leader,
            "cards": [NAMES[card] for card in deal.plays[4 * trick : 4 * trick + 4]],
            "winner": winner,
        }
        for trick, winner in enumerate(deal.winners)
    ]
