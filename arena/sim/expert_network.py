"""Define `expert_policy`: a network that scores each card from what its player can see.

It weighs moon shots, its own and others', at every turn. `bots/expert` trains it, and calls it with
its own weights and with a style for each seat.
"""

from pathlib import Path
from typing import Any

import numpy as np

from arena.hearts.cards import ALL_CARDS, HEARTS, QUEEN_OF_SPADES, SPADES
from arena.hearts.deal_rules import BySeat, penalty_points
from arena.sim import network
from arena.sim.compiler import compiled
from arena.sim.masks import TWOS, above, below, count, first, index
from arena.sim.network import Vector, layer, relu
from arena.sim.policies import policy
from arena.sim.state import Turn, at
from arena.sim.suit_features import suit_features

BOLD, IGNORES_MOON = 1, 2
"""The bits of a style. A bold seat values a moon above its points, so it tries with weaker hands.
A seat that ignores a moon does nothing to stop another's."""
NOBODY, SEVERAL = -1, -2

_LOW_SPADES, _HIGH_SPADES = below(QUEEN_OF_SPADES), above(QUEEN_OF_SPADES)
with np.load(Path(__file__).with_suffix(".npz")) as _layers:
    _WEIGHTS = network.pack(dict(_layers))


@policy(passes=True)
def expert_policy(turn: Turn) -> int:
    """Choose the card that `expert`'s network likes best, with no search."""
    return best_card(turn, 0, _WEIGHTS[0])


def best_card(turn: Turn, style: int, weights: Any) -> int:
    cards = distinct_cards(turn)
    return _best_of(cards, turn, style, weights) if cards & cards - 1 else cards


@compiled
def _best_of(cards: int, turn: Turn, style: int, weights: Any) -> int:
    context, best, best_score = read_situation(turn, style, weights), 0, -np.inf
    while cards:
        card = first(cards)
        cards ^= card
        score = score_card(turn, style, card, context, weights)
        best, best_score = card if score >= best_score else best, max(score, best_score)
    return best


def read_situation(turn: Turn, style: int, weights: Any) -> Vector:
    """Return what the network makes of a turn, for `score_card`."""
    return layer(relu(layer(situation_features(turn, style), weights.situation)), weights.mind)


def score_card(turn: Turn, style: int, card: int, context: Vector, weights: Any) -> Any:
    """Return the logarithm of the odds that the policy chooses a card."""
    seen = relu(layer(card_features(turn, style, card), weights.card, context))
    return layer(relu(layer(seen, weights.judgement)), weights.score)[0]


def distinct_cards(turn: Turn) -> int:
    """Return the legal cards, but in play only the lowest of any that are equivalent."""
    if turn.move < 0:
        return turn.legal
    plain = turn.legal & ~QUEEN_OF_SPADES
    gone = ALL_CARDS & ~(turn.hand | turn.unseen | turn.table | TWOS)
    # The addition carries each card's bit past the cards that are gone, to the next in its suit.
    return turn.legal & ~(plain & ~TWOS & (plain << 1 & ~TWOS) + gone)


def points_holder(taken: BySeat) -> int:
    """Return the seat that has taken all the points so far, or NOBODY, or SEVERAL."""
    holder = NOBODY
    for seat in range(4):
        if at(taken, seat) & (HEARTS | QUEEN_OF_SPADES):
            holder = seat if holder == NOBODY else SEVERAL
    return holder


def situation_features(turn: Turn, style: int) -> Any:
    """Return the inputs that all cards of a turn share."""
    hand, out, table, led, seat = turn.hand, turn.unseen, turn.table, turn.led, turn.seat
    playing, place = turn.move >= 0, turn.move & 3
    picked, step = count(turn.passed), turn.pass_step
    holder, threat = _holder(turn), _threat(turn, style)
    mine, nobody = holder == seat, holder == NOBODY
    points = penalty_points(at(turn.taken, holder & 3)) * (threat | mine)
    lower, higher = led & turn.top - 1, led & -turn.top
    queen_sent = playing & (turn.passed & (hand | out) & QUEEN_OF_SPADES != 0)
    flags_of_play = (
        playing & (place == 0), playing & (place == 1), playing & (place == 2),
        playing & (place == 3), playing & (turn.move < 4), (led != 0) & (hand & led == 0),
        hand & lower != 0, hand & higher != 0, table & QUEEN_OF_SPADES != 0,
        playing & ((hand | out) & HEARTS == HEARTS),
        queen_sent & (step + place < 4), queen_sent & (step + place > 3),
        nobody, mine, (style & BOLD != 0) & (nobody | mine),
        threat, threat & (holder - seat & 3 < 4 - place),
        threat & (holder == turn.winning) & (place > 0), threat & (points > 12),
        table & HEARTS != 0, led == HEARTS, led == SPADES,
    )  # fmt: skip
    flags_of_pass = (
        ~playing & (picked == 0), ~playing & (picked == 1), ~playing & (picked == 2),
        ~playing & (step == 1), ~playing & (step == 3), ~playing & (style & BOLD != 0),
        ~playing & (turn.passed & QUEEN_OF_SPADES != 0),
    )  # fmt: skip
    most_aggressive = max(
        _aggression(turn, seat + 1), _aggression(turn, seat + 2), _aggression(turn, seat + 3)
    )
    counts = (
        playing * (turn.move >> 2) / 4, count(table & HEARTS) / 2, (points >> 1) / 4,
        threat * _aggression(turn, holder) / 4, nobody * most_aggressive / 4,
        ((nobody | threat) & (place > 0)) * _aggression(turn, turn.winning) / 4,
        count(out & higher) / 4, count(out & lower) / 4,
        count(hand & _LOW_SPADES) / 4, count(hand & _HIGH_SPADES) / 4,
        count(out & _LOW_SPADES) / 4, count(out & _HIGH_SPADES) / 4,
    )  # fmt: skip
    queen = hand & QUEEN_OF_SPADES != 0, out & QUEEN_OF_SPADES != 0
    return all_suit_features(hand, out), flags_of_play, flags_of_pass, queen, counts


def card_features(turn: Turn, style: int, card: int) -> Any:
    """Return the inputs that describe one card."""
    hand, out, seat, place = turn.hand, turn.unseen, turn.seat, turn.move & 3
    number = index(card)
    suit, lower, higher = number // 13, below(card), above(card)
    under, over = count(out & lower), count(out & higher)
    ducks = hand & turn.led & turn.top - 1
    left = at(turn.voids, seat + 1 & 3) >> number & 1
    across = at(turn.voids, seat + 2 & 3) >> number & 1
    right = at(turn.voids, seat + 3 & 3) >> number & 1
    voids_to_play = left * (place < 3) + across * (place < 2) + right * (place < 1)
    flags = (
        card & HEARTS != 0, card & _LOW_SPADES != 0, card == QUEEN_OF_SPADES,
        card & _HIGH_SPADES != 0, under == 0, under < 3, over == 0,
        card & turn.led & ~ducks != 0, card & ducks != 0,
        (hand & higher == 0) | (card & ducks != 0) & (ducks & higher == 0), hand & lower == 0,
        voids_to_play > 0, _threat(turn, style) & (at(turn.voids, _holder(turn) & 3) & card != 0),
    )  # fmt: skip
    counts = (
        under / 4, over / 4, count(hand & lower) / 4, (number - 13 * suit >> 1) / 4,
        voids_to_play / 2, (left + across + right) / 2,
    )  # fmt: skip
    return suit_features(hand, out, suit), suit_features(hand ^ card, out, suit), flags, counts


def all_suit_features(hand: int, out: int) -> tuple[Vector, Vector, Vector, Vector]:
    return (
        suit_features(hand, out, 0),
        suit_features(hand, out, 1),
        suit_features(hand, out, 2),
        suit_features(hand, out, 3),
    )


def _holder(turn: Turn) -> int:
    """Return `points_holder`, or SEVERAL where no moon is in question."""
    rules = turn.rules
    has_moon = turn.move >= 0 and rules.shooter_points < rules.others_points
    return points_holder(turn.taken) if has_moon else SEVERAL


def _threat(turn: Turn, style: int) -> bool:
    """Return whether another seat has all the points so far, and this one heeds that."""
    return _holder(turn) >= 0 and _holder(turn) != turn.seat and not style & IGNORES_MOON


def _aggression(turn: Turn, seat: int) -> int:
    return min(max(at(turn.aggression, seat & 3), 0), 32) >> 2
