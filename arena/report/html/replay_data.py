"""Compute the data that the replay viewer draws, so that the viewer needs no rules of its own.

A deal is a list of steps: as dealt, passes chosen, passes received (neither in a hold deal), one
for each card, and the end. To keep pages small, a card is one letter and a step holds only changes.
"""

import math
import string
from typing import Any, NamedTuple

from arena.hearts.cards import NAMES, names_of
from arena.hearts.deal import Deal
from arena.hearts.deal_rules import exchange
from arena.hearts.record import AFTER_GAME, BEFORE_GAME, PASSING, DealRecord, Fault
from arena.hearts.referee import places_for_json
from arena.hearts.rules import PASS_STEPS, Rules
from arena.report import formatting
from arena.report.review import costs
from arena.report.review.findings import Finding
from arena.store.game_pack import PackedGame

CARD_OF_LETTER = dict(zip(string.ascii_letters, NAMES, strict=True))
_LETTER_OF_CARD = {name: letter for letter, name in CARD_OF_LETTER.items()}


class PairedGame(NamedTuple):
    """The game in which a comparison's other bot had the same seat and shuffles."""

    game: PackedGame
    seat: int


class Divergence(NamedTuple):
    """The first decision of a deal that differs between a game and its paired game."""

    seat: int
    move: int
    step: int


def step_of_fault(fault: Fault, rules: Rules) -> int:
    return step_before(fault.deal, fault.move, rules)


def step_before(deal: int, move: int, rules: Rules) -> int:
    """Return the step that shows the position in which the bot was asked for this move."""
    return 0 if move < 0 else _first_card_step(rules, deal) + move - 1


def find_divergence(
    game: PackedGame, paired: PairedGame, deal: int, rules: Rules
) -> Divergence | None:
    """Find where two games first differ in a deal, counting a forfeit as a decision.

    Passes are simultaneous, so if several differ, the compared seat's pass counts as the first.
    """
    one, other = (each.record.deals[deal - 1] for each in (game, paired.game))
    differences = [
        Divergence(seat, move, 1 if move == PASSING else _first_card_step(rules, deal) + move)
        for seat, move in one.first_differences(other)
    ]
    differences += _forfeits(game, deal, rules) ^ _forfeits(paired.game, deal, rules)
    return min(
        differences, key=lambda f: (f.move, f.seat != paired.seat, f.step, f.seat), default=None
    )


def _forfeits(game: PackedGame, deal: int, rules: Rules) -> set[Divergence]:
    faults = (fault for fault in game.record.faults if fault.deal == deal)
    return {Divergence(fault.seat, fault.move, step_of_fault(fault, rules)) for fault in faults}


def game_data(game: PackedGame, rules: Rules, paired: PairedGame | None = None) -> dict[str, Any]:
    record = game.record
    deals: list[dict[str, Any]] = []
    totals = [0, 0, 0, 0]
    for number, deal in enumerate(record.deals, start=1):
        after = [total + points for total, points in zip(totals, deal.points, strict=True)]
        deals.append(_deal_data(deal, number, rules) | {"before": totals, "after": after})
        totals = after
    if paired:
        for number in range(1, min(len(deals), len(paired.game.record.deals)) + 1):
            deals[number - 1]["paired"] = _compare_deal(game, paired, number, rules)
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
    """Return the data for a move that a review marks."""
    deal, habit = finding.decision["deal"], finding.habit(rules)
    return {
        "seat": finding.decision["seat"],
        "deal": deal,
        "step": step_before(deal, finding.move, rules),
        "where": costs.format_position(deal, finding.decision["trick"]),
        "played": "".join(_LETTER_OF_CARD[card] for card in finding.played.split()),
        "better": "".join(_LETTER_OF_CARD[card] for card in finding.better.split()),
        "cost": costs.figure(finding.cost),
        "habit": habit and habit.title,
    }


def _compare_deal(game: PackedGame, paired: PairedGame, deal: int, rules: Rules) -> dict[str, Any]:
    """Return this game's outcome in a deal, and where it first differs from the paired game."""
    outcome = formatting.describe_points(game, paired.seat, deal, rules)
    side = {"game": paired.game.id, "seat": paired.seat, "outcome": outcome, "divergence": None}
    divergence = find_divergence(game, paired, deal, rules)
    if not divergence:
        return side
    record = game.record.deals[deal - 1]
    fault = next((f for f in game.record.faults if f.seat == divergence.seat), None)
    forfeit_at = (fault.deal, fault.move) if fault else (math.inf, 0)
    if forfeit_at == (deal, divergence.move):
        action, cards = "forfeits", 0
    elif divergence.move in (BEFORE_GAME, AFTER_GAME):
        action, cards = "does not forfeit here", 0
    elif divergence.move == PASSING:
        action, cards = "passes", record.passes[divergence.seat]
    else:
        action, cards = "plays", 1 << record.plays[divergence.move]
    by_stand_in = forfeit_at < (deal, divergence.move)
    choice = {"action": action, "cards": _letters(cards), "standIn": by_stand_in}
    return side | {"divergence": divergence._asdict() | choice}


def _deal_data(record: DealRecord, number: int, rules: Rules) -> dict[str, Any]:
    direction = rules.direction(number)
    held = exchange(record.hands, record.passes, PASS_STEPS[direction])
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
