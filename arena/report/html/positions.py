"""What the replay viewer draws, worked out here by the referee's rules.

A deal is a row of steps: as dealt, passes chosen, passes received (neither in a hold deal), one for
each card, and the deal's end. To keep a page small, a card is one letter, and a step says only
what changes.
"""

import string
from typing import Any

from arena.hearts.cards import NAMES, cards_of
from arena.hearts.deal import Deal
from arena.hearts.record import PASSING, DealRecord, Fault
from arena.hearts.referee import plain
from arena.hearts.rules import PASS_STEPS, Rules, exchange
from arena.store.pack import Played

CARD_OF_LETTER = dict(zip(string.ascii_letters, NAMES, strict=True))


def step_of_fault(fault: Fault, rules: Rules) -> int:
    """The position in which the bot was asked."""
    return 0 if fault.move < 0 else _first_card_step(rules, fault.deal) + fault.move - 1


def of_game(game: Played, rules: Rules) -> dict[str, Any]:
    record = game.record
    deals: list[dict[str, Any]] = []
    totals = [0, 0, 0, 0]
    for number, deal in enumerate(record.deals, start=1):
        after = [total + points for total, points in zip(totals, deal.points, strict=True)]
        deals.append(_of_deal(deal, number, rules) | {"before": totals, "after": after})
        totals = after
    for note in record.notes:
        step = 1 if note.move == PASSING else _first_card_step(rules, note.deal) + note.move
        deals[note.deal - 1]["notes"].append([step, note.seat, note.text])
    faults = [
        {
            "seat": fault.seat,
            "kind": fault.kind,
            "deal": fault.deal,
            "step": step_of_fault(fault, rules),
            "trick": fault.trick,
            "message": fault.full_message,
        }
        for fault in record.faults
    ]
    return {
        "id": game.id,
        "names": game.names,
        "places": plain(record.places),
        "faults": faults,
        "deals": deals,
    }


def _of_deal(record: DealRecord, number: int, rules: Rules) -> dict[str, Any]:
    direction = rules.direction(number)
    held = exchange(record.hands, record.passes, direction)
    deal = Deal(held, rules)
    seats, legal, taken = [], [], []
    for card in record.plays:
        seats.append(str(deal.turn))
        legal.append(_letters(deal.legal()))
        if deal.play(card):
            taken.append(deal.points.copy())
    return {
        "direction": direction,
        "firstCard": _first_card_step(rules, number),
        "dealt": [_letters(hand) for hand in record.hands],
        "passed": [_letters(cards) for cards in record.passes],
        "received": [_letters(record.passes[seat - PASS_STEPS[direction]]) for seat in range(4)],
        "held": [_letters(hand) for hand in held],
        "seats": "".join(seats),
        "cards": "".join(string.ascii_letters[card] for card in record.plays),
        "legal": " ".join(legal),
        "winners": "".join(map(str, record.winners)),
        "taken": taken,
        "points": record.points,
        "moon": None if rules.moon == "off" else record.moon,
        "notes": [],
    }


def _first_card_step(rules: Rules, deal: int) -> int:
    return 1 if rules.direction(deal) == "hold" else 3


def _letters(mask: int) -> str:
    return "".join(string.ascii_letters[card] for card in cards_of(mask))
