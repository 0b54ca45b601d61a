"""A stored game as plain JSON data. docs/results.md describes the fields."""

from typing import Any

from arena.hearts.cards import NAMES, names_of
from arena.hearts.record import PASSING, DealRecord
from arena.hearts.referee import plain
from arena.store.plan import Plan, StoredGame


def game_data(plan: Plan, game: StoredGame) -> dict[str, Any]:
    record = game.record
    names = [plan.bots[bot].name for bot in game.bots]
    versions = [plan.versions[bot] for bot in game.bots]
    staged = {"stage": plan.stage_of(game.block).number, "versions": versions}
    return {
        "game": game.id,
        "block": game.block,
        "bots": names,
        **(staged if plan.updates else {}),
        "totals": list(record.totals),
        "places": plain(record.places),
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
                "direction": plan.rules.direction(number),
                "hands": [names_of(hand) for hand in deal.hands],
                "passes": [names_of(cards) for cards in deal.passes],
                "tricks": tricks_of(deal),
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
    }


def tricks_of(deal: DealRecord) -> list[dict[str, Any]]:
    return [
        {
            "leader": deal.winners[trick - 1] if trick else deal.leader,
            "cards": [NAMES[card] for card in deal.plays[4 * trick : 4 * trick + 4]],
            "winner": winner,
        }
        for trick, winner in enumerate(deal.winners)
    ]
