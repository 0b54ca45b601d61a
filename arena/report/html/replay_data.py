"""What the replay viewer draws, worked out here by the referee's rules.

A deal is a row of steps: as dealt, passes chosen, passes received (neither in a hold deal), one for
each card, and the deal's end. To keep a page small, a card is one letter, and a step says only
what changes.
"""

import math
import string
from typing import Any, NamedTuple

from arena.hearts.cards import NAMES, names_of
from arena.hearts.deal import Deal
from arena.hearts.record import AFTER_GAME, BEFORE_GAME, PASSING, DealRecord, Fault
from arena.hearts.referee import places_for_json
from arena.hearts.rules import PASS_STEPS, Rules, exchange
from arena.report import formatting
from arena.report.review import costs
from arena.report.review.findings import Finding
from arena.store.game_pack import PackedGame

CARD_OF_LETTER = dict(zip(string.ascii_letters, NAMES, strict=True))
_LETTER_OF_CARD = {name: letter for letter, name in CARD_OF_LETTER.items()}


class Twin(NamedTuple):
    """The game in which a comparison's other bot had the same seat and shuffles."""

    game: PackedGame
    seat: int


class Fork(NamedTuple):
    """The first decision of a deal that went differently in a game and its twin."""

    seat: int
    move: int
    step: int


def step_of_fault(fault: Fault, rules: Rules) -> int:
    return step_before(fault.deal, fault.move, rules)


def step_before(deal: int, move: int, rules: Rules) -> int:
    """The position in which the bot was asked."""
    return 0 if move < 0 else _first_card_step(rules, deal) + move - 1


def fork(game: PackedGame, twin: Twin, deal: int, rules: Rules) -> Fork | None:
    """A forfeit is a decision too. Of passes, which are made at once, the compared seat's leads."""
    one, other = (each.record.deals[deal - 1] for each in (game, twin.game))
    found = [Fork(seat, PASSING, 1) for seat in range(4) if one.passes[seat] != other.passes[seat]]
    if not found and one.plays != other.plays:
        move = next(move for move in range(52) if one.plays[move] != other.plays[move])
        leader = [one.leader, *one.winners][move // 4]
        found = [Fork((leader + move) % 4, move, _first_card_step(rules, deal) + move)]
    own, others = (
        {
            Fork(f.seat, f.move, step_of_fault(f, rules))
            for f in each.record.faults
            if f.deal == deal
        }
        for each in (game, twin.game)
    )
    found += own ^ others
    return min(found, key=lambda f: (f.move, f.seat != twin.seat, f.step, f.seat), default=None)


def of_game(game: PackedGame, rules: Rules, twin: Twin | None = None) -> dict[str, Any]:
    record = game.record
    deals: list[dict[str, Any]] = []
    totals = [0, 0, 0, 0]
    for number, deal in enumerate(record.deals, start=1):
        after = [total + points for total, points in zip(totals, deal.points, strict=True)]
        deals.append(_of_deal(deal, number, rules) | {"before": totals, "after": after})
        totals = after
    if twin:
        for number in range(1, min(len(deals), len(twin.game.record.deals)) + 1):
            deals[number - 1]["twin"] = _against(game, twin, number, rules)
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
            "move": fault.move,
            "message": fault.full_message,
        }
        for fault in record.faults
    ]
    return {
        "id": game.id,
        "names": game.names,
        "places": places_for_json(record.places),
        "faults": faults,
        "deals": deals,
    }


def mark(finding: Finding, rules: Rules) -> dict[str, Any]:
    """A move that a review shows."""
    deal, habit = finding.decision["deal"], finding.habit(rules)
    played, better = (
        "".join(_LETTER_OF_CARD[card] for card in choice.split())
        for choice in (finding.played, finding.better)
    )
    return {
        "seat": finding.decision["seat"],
        "deal": deal,
        "step": step_before(deal, finding.move, rules),
        "where": costs.where(deal, finding.decision["trick"]),
        "played": played,
        "better": better,
        "cost": costs.figure(finding.cost),
        "habit": habit and habit.title,
    }


def _against(game: PackedGame, twin: Twin, deal: int, rules: Rules) -> dict[str, Any]:
    """This game's side of a deal that its twin has too."""
    outcome = formatting.scored(game, twin.seat, deal, rules)
    side = {"game": twin.game.id, "seat": twin.seat, "outcome": outcome, "fork": None}
    found = fork(game, twin, deal, rules)
    if not found:
        return side
    record = game.record.deals[deal - 1]
    fault = next((f for f in game.record.faults if f.seat == found.seat), None)
    since = (fault.deal, fault.move) if fault else (math.inf, 0)
    if since == (deal, found.move):
        does, cards = "forfeits", 0
    elif found.move in (BEFORE_GAME, AFTER_GAME):
        does, cards = "does not forfeit here", 0
    elif found.move == PASSING:
        does, cards = "passes", record.passes[found.seat]
    else:
        does, cards = "plays", 1 << record.plays[found.move]
    choice = {"does": does, "cards": _letters(cards), "standIn": since < (deal, found.move)}
    return side | {"fork": found._asdict() | choice}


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
    return "".join([_LETTER_OF_CARD[name] for name in names_of(mask)])
